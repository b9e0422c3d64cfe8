// What states and functions need of a format of network configuration.
import type { FileStep, Step } from './change.ts';
import type { Route, Settings } from './settings.ts';

export interface InterfaceRequest {
  readonly name: string;
  readonly type: string;
  readonly isEnabled: boolean;
  readonly settings: Settings;
}

export interface Rewrite {
  /** The configuration concerned, now and afterwards: empty if there is none. */
  readonly before: string;
  readonly after: string;
  /** Empty if the files already mean the same. */
  readonly files: readonly FileStep[];
}

/** Steps are worked out from the files as they are at the call. */
export interface Control {
  /** Comes before new files are written, so that what the old ones started is stopped. */
  readonly stop: readonly Step[];
  readonly start: readonly Step[];
  /** After the old files are back. */
  readonly restart: readonly Step[];
  /** For an interface that is to stay down. */
  readonly disable: readonly Step[];
}

export interface Provider {
  readonly types: readonly string[];
  /** Routes can then be written only for an interface that is configured. */
  readonly keepsRoutesWithInterface?: boolean;
  isActive(name: string): boolean;
  readInterface(name: string): string;
  writeInterface(request: InterfaceRequest): Rewrite;
  /** The packages that the interface needs and the host lacks. */
  missingPackages?(request: InterfaceRequest): string[];
  control(name: string, type: string): Control;
  readRoutes(name: string): string;
  writeRoutes(name: string, routes: readonly Route[]): Rewrite;
  /** For an interface that is up: the steps before and after its route files are replaced. */
  switchRoutes(
    name: string,
    routes: readonly Route[],
  ): { readonly before: Step[]; readonly after: Step[]; readonly undo: Step[] };
}

/** The words after `ip route add`. */
export function routeWords({ destination, gateway, metric }: Route, device: string | undefined): string[] {
  return [
    destination,
    ...(gateway ? ['via', gateway] : []),
    ...(device ? ['dev', device] : []),
    ...(metric === undefined ? [] : ['metric', String(metric)]),
  ];
}

export function textOfLines(lines: readonly string[]): string {
  return lines.map((line) => `${line}\n`).join('');
}
