// Python's requirements and versions, as PEP 508 and PEP 440 define them.

export interface Requirement {
  readonly text: string;
  /** Undefined if only pip can tell what is meant, as with a path or a marker. */
  readonly name: string | undefined;
  readonly specifiers: string;
}

const NAMED = /^([a-z\d][\w.-]*)\s*(?:\[[^\]]*\])?\s*(?:@ .*|\(?((?:(?:[<>]=?|[!~=]=)\s*[\w.*+!-]+\s*,?\s*)*)\)?)$/i;

export function parseRequirement(given: string): Requirement {
  const text = given.trim();
  const [, name, specifiers = ''] =
    (/\.(whl|zip|tar\.\w+)$/.test(text) && !text.includes('@ ') ? null : NAMED.exec(text)) ?? [];
  return { text, name: name ?? /[#&]egg=([\w.-]+)/.exec(text)?.[1], specifiers };
}

export const canonicalName = (name: string) => name.toLowerCase().replace(/[-_.]+/g, '-');

const VERSION =
  /^v?(?:(\d+)!)?(\d+(?:\.\d+)*)(?:[-_.]?(a|b|c|rc|alpha|beta|pre|preview)[-_.]?(\d*))?(?:-(\d+)|[-_.]?(?:post|rev|r)[-_.]?(\d*))?(?:[-_.]?dev[-_.]?(\d*))?(?:\+(.+))?$/;

interface Version {
  /** The epoch comes first. */
  readonly release: number[];
  /** The phase and its number, the post-release and the development release, each so that greater is newer. */
  readonly suffix: number[];
  readonly isPre: boolean;
  readonly isPost: boolean;
  readonly local: string | undefined;
}

function parseVersion(text: string): Version | undefined {
  const [, epoch = '0', release, phase, phaseNumber = '0', barePost, namedPost, dev, local] =
    VERSION.exec(text.toLowerCase()) ?? [];
  if (!release) return undefined;
  const post = barePost ?? namedPost;
  const rank = phase ? 'ab'.indexOf(phase[0]!) + 1 || 3 : post === undefined && dev !== undefined ? 0 : 4;
  return {
    release: [epoch, ...release.split('.')].map(Number),
    suffix: [rank, Number(phaseNumber), Number(post ?? -1), Number(dev ?? Number.MAX_SAFE_INTEGER)],
    isPre: phase !== undefined || dev !== undefined,
    isPost: post !== undefined,
    local,
  };
}

function compareNumbers(left: readonly number[], right: readonly number[]): number {
  const differences = Array.from(
    { length: Math.max(left.length, right.length) },
    (_, at) => (left[at] ?? 0) - (right[at] ?? 0),
  );
  return differences.find(Boolean) ?? 0;
}

function meets(actual: Version, operator: string, text: string): boolean {
  const wanted = parseVersion(text.replace(/\.\*$/, ''));
  if (!wanted) return false;
  const startsWith = (prefix: number[]) => prefix.every((number, at) => (actual.release[at] ?? 0) === number);
  const releaseOrder = compareNumbers(actual.release, wanted.release);
  const order = releaseOrder || compareNumbers(actual.suffix, wanted.suffix);
  const isEqual = text.endsWith('.*')
    ? startsWith(wanted.release)
    : order === 0 && (wanted.local ?? actual.local) === actual.local;
  const answers: Record<string, boolean> = {
    '==': isEqual,
    '!=': !isEqual,
    '<=': order <= 0,
    '>=': order >= 0,
    '~=': order >= 0 && startsWith(wanted.release.slice(0, -1)),
    // Neither admits the pre-releases or post-releases of the very version that it excludes.
    '<': order < 0 && !(releaseOrder === 0 && actual.isPre && !wanted.isPre),
    '>': order > 0 && !(releaseOrder === 0 && actual.isPost && !wanted.isPost),
  };
  return answers[operator]!;
}

export function meetsSpecifiers(version: string, specifiers: string): boolean {
  const actual = parseVersion(version);
  return Array.from(specifiers.matchAll(/([<>]=?|[!~=]=)\s*([^\s,]+)/g)).every(
    ([, operator = '', text = '']) => actual !== undefined && meets(actual, operator, text),
  );
}
