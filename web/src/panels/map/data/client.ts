/** The map's client for the maritime API. */

import { useCallback } from "react";
import type { PanelProps } from "../../contract";
import { CATALOGUES } from "../words";
import type { Candidate } from "./generated";

export type { Candidate };
export type Upstream = PanelProps["upstream"];

export class ApiProblem extends Error {
  constructor(
    readonly code: string,
    message = "",
    readonly candidates: Candidate[] = [],
    /** For a name that could not be resolved: the request's field, and the value that was sent. */
    readonly field?: string,
    readonly given?: string,
  ) {
    super(message);
  }

  static from(error: unknown): ApiProblem {
    if (error instanceof ApiProblem) return error;
    return new ApiProblem(Object(error).code === "timed_out" ? "timed_out" : "unreachable");
  }
}

/** Returns an upstream that asks for the API's sentences in the page's language. */
export function useSpeaking({ upstream, language }: PanelProps): Upstream {
  const { locale } = CATALOGUES[language];
  return useCallback(
    (path, request) => {
      const headers = { ...request?.headers, "Accept-Language": locale };
      return upstream(path, { ...request, headers });
    },
    [upstream, locale],
  );
}

export async function call<Answer>(
  upstream: Upstream,
  method: string,
  path: string,
  body?: object,
  signal?: AbortSignal,
): Promise<Answer> {
  return (await send(upstream, method, path, body, signal)).json();
}

export async function download(
  upstream: Upstream,
  path: string,
  body: object,
  signal?: AbortSignal,
): Promise<Blob> {
  return (await send(upstream, "POST", path, body, signal)).blob();
}

async function send(
  upstream: Upstream,
  method: string,
  path: string,
  body?: object,
  signal?: AbortSignal,
): Promise<Response> {
  const content = body && {
    body: JSON.stringify(body),
    headers: { "Content-Type": "application/json" },
  };
  const response = await upstream(`skylight/v1/${path}`, { method, signal, ...content });
  if (response.ok) return response;
  // A proxy on the way may answer with a page of its own.
  const { code, detail, candidates, field, given } = Object(await response.json().catch(() => {}));
  const message = String(detail ?? `HTTP ${response.status}`);
  throw new ApiProblem(code ?? "unreachable", message, candidates, field, given);
}
