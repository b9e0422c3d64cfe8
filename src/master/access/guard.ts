// The control interface as one user has it. Every caller but the master's own user comes through here.
import type { Control, ControlApi } from '../../client/control-api.ts';
import { checkedSpec } from '../../client/submission.ts';
import { asList } from '../../lang/values.ts';
import { decodeValue } from '../../link/codec.ts';
import { decodeSpec, masterSpec } from '../../link/job.ts';
import type { Handlers } from '../../link/peer.ts';
import { BrineError } from '../../system/failure.ts';
import { readEvents } from '../event-feed.ts';
import type { Services } from '../services.ts';
import type { Permissions } from './permissions.ts';

/** `from` is the address or the socket that the user came from. */
export function guardedControl(
  { store, jobs }: Services,
  control: Control,
  permissions: Permissions,
  from: string,
): Control {
  const {
    login,
    user: { name: user, backend },
  } = permissions;
  const asker = { login, origin: `${backend} from ${from}` };
  /** One user's key must not find another's job, or take the place of a reactor's. */
  const ownKey = (key: string) => `user/${login.replace(/[%/]/g, encodeURIComponent)}/${key}`;

  /** A join token accepts a key that nobody has seen. */
  const requireJoining = () => permissions.requireOnMaster('wheel', 'key.gen_accept');

  const handlers: Required<Handlers<ControlApi>> = {
    async 'target.resolve'(target) {
      permissions.requireTarget(decodeValue(target.tgt), target.tgtType);
      const { minions, undecided, unknown } = await control('target.resolve', target);
      const visible = async (ids: string[]) => [...(await permissions.visible(ids))];
      return { minions: await visible(minions), undecided: await visible(undecided), unknown: await visible(unknown) };
    },
    async 'job.submit'(submission) {
      const spec = { ...decodeSpec(submission.spec), user, schedule: undefined };
      permissions.requireTarget(spec.tgt, spec.tgtType);
      await permissions.requireJob(spec, []);
      const own = {
        spec: checkedSpec(spec),
        idempotencyKey: ownKey(submission.idempotencyKey),
        parent: undefined,
        asker,
      };
      const submitted = await jobs.submit({ ...submission, ...own }, (minions) =>
        permissions.requireJob(spec, minions),
      );
      return { ...submitted, undecided: [...(await permissions.visible(submitted.undecided))] };
    },
    async 'run.submit'({ spec: bytes, idempotencyKey }) {
      const { fun, arg } = decodeSpec(bytes);
      await permissions.requireRun({ fun, arg });
      const spec = checkedSpec(masterSpec(String(fun), arg, user));
      return control('run.submit', { spec, idempotencyKey: ownKey(idempotencyKey), asker });
    },
    async 'runner.call'({ kind = 'runner', fun, arg, key }) {
      await permissions.requireRun({ fun: `${kind}.${fun}`, arg: asList(decodeValue(arg)) });
      return control('runner.call', { kind, fun, arg, user, asker, key: key === undefined ? key : ownKey(key) });
    },
    async 'job.follow'(position) {
      await permissions.requireReadableJob(position.jid);
      return control('job.follow', position);
    },
    async 'job.glance'(params) {
      await permissions.requireReadableJob(params.jid);
      return control('job.glance', params);
    },
    'events.read': (params) => readEvents(store, params, (event) => permissions.mayReadEvent(event)),
    'store.label'() {
      if (!permissions.readsCluster) throw permissions.refusal('see the masters');
      return control('store.label', null);
    },
    'keys.list'() {
      if (!permissions.readsKeys) throw permissions.refusal('list keys');
      return control('keys.list', null);
    },
    'job.dropPayload'() {
      throw new BrineError('permission.denied', "only the master's own user may use brine-cp");
    },
    'join.issue': (wish) => (requireJoining(), control('join.issue', { ...wish, user })),
    'join.list': () => (requireJoining(), control('join.list', null)),
    'join.revoke': (label) => (requireJoining(), control('join.revoke', label)),
    'keys.change'(change) {
      // Even a change of nothing is refused to one who could change nothing.
      for (const arg of change.keys.length > 0 ? change.keys.map(({ id }) => [id]) : [[]])
        permissions.requireOnMaster('wheel', `key.${change.action}`, arg);
      return control('keys.change', change);
    },
  };
  return (async (method: keyof ControlApi, params: never) => handlers[method](params)) as Control;
}
