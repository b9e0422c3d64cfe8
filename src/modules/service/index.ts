export { functions } from './functions.ts';
export { states } from './states.ts';

export const notes = [
  'As in Salt, a watch has no effect in a run where the state itself changes something, even if that is only ' +
    '`enable`. Use `listen`, or a separate `service.enabled`, for a service that may be running and not yet ' +
    'enabled.',
  'Unlike Salt, `service.dead` also stops a unit that is starting, or waiting to be restarted after a crash.',
  'Services are systemd units on a host that was booted with systemd, and otherwise the scripts in ' +
    '`/etc/init.d`. systemd and SysV with `update-rc.d` are tested for real; `chkconfig` and OpenRC are ' +
    'untested.',
  'A unit file or drop-in that is new or has changed is read before the service is acted on. That is not ' +
    'reported as a change, and `test=True` does not do it.',
  'A unit that fails to start or reload brings the last 20 lines of its journal with the failure. An init ' +
    'script brings its own output. `init_delay` gives a service time to fail before it is checked.',
  'Where systemd is installed and not running, as in a chroot, `service.running` and `service.dead` succeed ' +
    'with a warning and change nothing.',
  'Unlike Salt: a unit that is not running after a watched restart fails the state; `no_block` does not fail ' +
    'a unit that is still starting; and `watch` on the other states only orders them.',
];
