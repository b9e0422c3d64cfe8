// How an error becomes a reply.
import { InvalidField } from '../client/job-request.ts';
import { KeyReused } from '../master/same-job.ts';
import { BrineError, errorCode, type FailureCode, failureCodeOf, messageOf } from '../system/failure.ts';

/** For a status that the code alone does not give. */
export class HttpProblem extends BrineError {
  constructor(
    readonly status: number,
    message: string,
    code: FailureCode = 'argument.invalid',
  ) {
    super(code, message);
  }
}

const STATUSES: Partial<Record<FailureCode, number>> = {
  'login.failed': 401,
  'permission.denied': 403,
  'limit.exceeded': 413,
  'login.limited': 429,
  internal: 500,
  'config.invalid': 500,
  'disk.full': 503,
  'login.unavailable': 503,
  'master.unreachable': 503,
  'store.failed': 503,
  'store.unavailable': 503,
};

export interface Problem {
  readonly status: number;
  readonly error: { code: FailureCode; message: string; field?: string };
}

export function problemOf(error: unknown): Problem {
  if (errorCode(error) === 'FST_ERR_CTP_BODY_TOO_LARGE')
    return {
      status: 413,
      error: { code: 'limit.exceeded', message: 'the body is larger than max_request_body_size', field: 'body' },
    };
  const given = error instanceof Error && 'statusCode' in error ? Number(error.statusCode) : 500;
  if (given < 500) return { status: given, error: { code: 'argument.invalid', message: messageOf(error) } };
  const code = failureCodeOf(error);
  const message = code === 'internal' ? "the request met a bug; the master's log has the details" : messageOf(error);
  return {
    status: error instanceof HttpProblem ? error.status : error instanceof KeyReused ? 409 : (STATUSES[code] ?? 400),
    error: { code, message, ...(error instanceof InvalidField && { field: error.field }) },
  };
}
