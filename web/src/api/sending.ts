/** Sends one HTTP request. Each has a deadline, so that nothing on the page waits for good. */

import { Problem } from "./problems";

/** How long a request may go without a byte in either direction, by what the server must do. */
export const PATIENCE_MS = {
  /** It reads or writes its database. */
  brief: 20_000,
  /** It renders a report, or waits for a sandbox that is running. */
  long: 120_000,
  /** It starts a sandbox, or a service runs a query. The server gives up just before this. */
  longest: 310_000,
};

export interface Sending extends RequestInit {
  patience?: keyof typeof PATIENCE_MS;
  /** Called with the number of the body's bytes that have left the browser. */
  onProgress?: (bytes: number) => void;
}

/** Returns the response once all of it has arrived, whatever its status. */
export async function reach(path: string, request: Sending = {}): Promise<Response> {
  const { signal, patience = "brief" } = request;
  signal?.throwIfAborted();
  const canceller = new AbortController();
  const cancel = () => canceller.abort();
  let deadline: ReturnType<typeof setTimeout> | undefined;
  const postpone = () => {
    clearTimeout(deadline);
    deadline = setTimeout(cancel, PATIENCE_MS[patience]);
  };

  postpone();
  signal?.addEventListener("abort", cancel);
  try {
    const exchange = request.onProgress ? upload : fetchWhole;
    return await exchange(path, { ...request, signal: canceller.signal }, postpone);
  } catch {
    signal?.throwIfAborted();
    throw new Problem(canceller.signal.aborted ? "timed_out" : "unreachable");
  } finally {
    clearTimeout(deadline);
    signal?.removeEventListener("abort", cancel);
  }
}

/** Reads the body too, since a line can go silent halfway through it. */
async function fetchWhole(path: string, request: Sending, onBytes: () => void): Promise<Response> {
  const response = await fetch(path, request);
  const reader = response.body?.getReader();
  const pieces: BlobPart[] = [];
  while (reader) {
    onBytes();
    const { done, value } = await reader.read();
    if (done) break;
    pieces.push(value);
  }
  return new Response(pieces.length > 0 ? new Blob(pieces) : null, response);
}

/** Uses XMLHttpRequest, since `fetch` cannot report the progress of a request's body. */
function upload(path: string, request: Sending, onBytes: () => void): Promise<Response> {
  const { method = "GET", headers, body, signal, onProgress } = request;
  return new Promise((resolve, reject) => {
    const sending = new XMLHttpRequest();
    sending.open(method, path);
    for (const [name, value] of new Headers(headers)) sending.setRequestHeader(name, value);
    sending.upload.onprogress = ({ loaded }) => {
      onBytes();
      onProgress?.(loaded);
    };
    sending.onload = () =>
      resolve(new Response(sending.response || null, { status: sending.status }));
    sending.onerror = sending.onabort = reject;
    signal?.addEventListener("abort", () => sending.abort());
    sending.send(body as XMLHttpRequestBodyInit);
  });
}
