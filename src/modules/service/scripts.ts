// Services as scripts in /etc/init.d: SysV on Debian and Red Hat, and OpenRC.
import type { Context } from '../../contract/context.ts';
import { callFunction } from '../../contract/registry.ts';
import { BrineError } from '../../system/failure.ts';
import { queryProgram, which } from '../../system/programs.ts';
import { listSystemFolder } from '../../system/read.ts';
import { outputOf, runTool } from '../../system/tools.ts';
import { type Action, failureOf, QUERY_TIMEOUT_MS, type ServiceManager, type Status } from './manager.ts';

const SCRIPTS = '/etc/init.d';

export function scriptNames(): string[] {
  return listSystemFolder(SCRIPTS).filter((name) => name !== 'README' && !/^[.-]/.test(name));
}

/** `service` gives the script the environment that it has at boot. */
function command(name: string, action: string): string[] {
  return which('service') ? ['service', name, action] : [`${SCRIPTS}/${name}`, action];
}

function requireScript(name: string): void {
  if (!scriptNames().includes(name)) throw new BrineError('service.not_found', `there is no service '${name}'`);
}

function bootCommands(name: string, isEnabled: boolean): string[][] {
  if (which('update-rc.d')) {
    const actions = isEnabled ? ['defaults', 'enable'] : ['defaults-disabled', 'disable'];
    return actions.map((action) => ['update-rc.d', name, action]);
  }
  if (which('rc-update'))
    return [isEnabled ? ['rc-update', 'add', name, 'default'] : ['rc-update', '--all', 'delete', name]];
  if (which('chkconfig')) return [['chkconfig', name, isEnabled ? 'on' : 'off']];
  throw new BrineError('unsupported', 'this host has none of update-rc.d, rc-update and chkconfig');
}

export class InitScripts implements ServiceManager {
  readonly kind = 'scripts';

  constructor(private readonly context: Context) {}

  names(): string[] {
    return scriptNames().sort();
  }

  async status(name: string, signature?: string): Promise<Status> {
    const exists = scriptNames().includes(name);
    const isRunning = signature
      ? (await callFunction(this.context, 'status.pid', [signature])) !== ''
      : exists && (await runTool(this.context, command(name, 'status'), { timeoutMs: QUERY_TIMEOUT_MS })).status === 0;
    return { exists, isRunning, isStale: false };
  }

  isEnabled(name: string): boolean {
    const level = /\b(\d)\s*$/.exec(queryProgram(['runlevel']) ?? '')?.[1] ?? '2';
    const links = ['S', level].flatMap((each) => listSystemFolder(`/etc/rc${each}.d`));
    const isInOpenRc = listSystemFolder('/etc/runlevels').some((each) =>
      listSystemFolder(`/etc/runlevels/${each}`).includes(name),
    );
    return isInOpenRc || links.some((link) => /^S\d\d(.+)/.exec(link)?.[1] === name);
  }

  async setEnabled(name: string, isEnabled: boolean): Promise<void> {
    requireScript(name);
    if (this.isEnabled(name) === isEnabled) return;
    for (const argv of bootCommands(name, isEnabled)) outputOf(await runTool(this.context, argv), 'service.failed');
  }

  async control(name: string, action: Action): Promise<void> {
    requireScript(name);
    outputOf(await runTool(this.context, command(name, action)), failureOf(action));
  }

  logSince(): string {
    return '';
  }
}
