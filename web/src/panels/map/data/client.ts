/** The map's client for the maritime API. */

import type { PanelProps } from "../../contract";

export type Upstream = PanelProps["upstream"];

export interface Candidate {
  id: string;
  name: string;
}

export class ApiProblem extends Error {
  constructor(
    readonly code: string,
    message = "",
    readonly candidates: Candidate[] = [],
  ) {
    super(message);
  }

  static from(error: unknown): ApiProblem {
    return error instanceof ApiProblem ? error : new ApiProblem("unreachable");
  }
}

export async function call<Answer>(
  upstream: Upstream,
  method: string,
  path: string,
  body?: object,
  signal?: AbortSignal,
): Promise<Answer> {
  const content = body && {
    body: JSON.stringify(body),
    headers: { "Content-Type": "application/json" },
  };
  const response = await upstream(`skylight/v1/${path}`, { method, signal, ...content });
  // A proxy on the way may answer with a page of its own.
  const answer = await response.json().catch(() => null);
  if (response.ok && answer) return answer;
  const detail = answer?.detail ?? `HTTP ${response.status}`;
  throw new ApiProblem(answer?.code ?? "unreachable", String(detail), answer?.candidates);
}
