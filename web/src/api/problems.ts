/** An error to show. Its code selects the translated text, and its message is the broker's own. */
export class Problem extends Error {
  constructor(
    readonly code: string,
    message = "",
    /** The HTTP status, if something other than the broker answered. */
    readonly proxyStatus?: number,
  ) {
    super(message);
  }
}

export function asProblem(error: unknown): Problem {
  return error instanceof Problem ? error : new Problem("unknown", String(error));
}

/** Whether the connection broke, or a proxy gave up on the request. Traefik's status is 499. */
export function isCutOff(error: unknown): boolean {
  const { code, proxyStatus = 0 } = asProblem(error);
  const codes = ["unreachable", "timed_out", "too_slow"];
  return codes.includes(code) || [408, 499, 502, 504].includes(proxyStatus);
}

/** Whether the same request may well succeed in a moment. */
export function isTemporary(error: unknown): boolean {
  return isCutOff(error) || ["unavailable", "too_many_requests"].includes(asProblem(error).code);
}

/** The endings of a run whose text asks for something other than the same message again. */
const NEEDS_ANOTHER_STEP = [
  ...["no_model", "commands_off", "forbidden", "no_such_agent", "daily_limit", "storage_full"],
  ...["time_limit", "step_limit", "output_limit", "context_exceeded"],
  ...["answer_cut_off", "answer_refused", "model_rejected"],
  ...["harness_missing", "harness_memory", "bad_agent"],
];

/** Whether a run that ended with this problem may succeed if its message is sent again. */
export function canAskAgain({ code }: Problem): boolean {
  return !NEEDS_ANOTHER_STEP.includes(code);
}

export async function successful(response: Response): Promise<Response> {
  if (response.ok) return response;
  // A proxy in front of the broker answers in its own way.
  const body = await response.json().catch(() => null);
  const fallback = response.status === 413 ? "too_large" : "unavailable";
  if (body?.code) throw new Problem(body.code, body.detail);
  throw new Problem(fallback, `HTTP ${response.status}`, response.status);
}
