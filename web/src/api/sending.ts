import { Problem } from "./problems";

export interface Watched extends RequestInit {
  /** Called with the number of the body's bytes that have left the browser. */
  onProgress?: (bytes: number) => void;
}

/** Sends a request as `reach` does, and reports its progress, which `fetch` cannot. */
export function sendWithProgress(path: string, request: Watched): Promise<Response> {
  const { method = "GET", headers, body, signal, onProgress } = request;
  return new Promise((resolve, reject) => {
    signal?.throwIfAborted();
    const sending = new XMLHttpRequest();
    sending.open(method, path);
    for (const [name, value] of new Headers(headers)) sending.setRequestHeader(name, value);
    sending.upload.onprogress = ({ loaded }) => onProgress?.(loaded);
    sending.onload = () =>
      resolve(new Response(sending.response || null, { status: sending.status }));
    sending.onerror = () => reject(new Problem("unreachable"));
    sending.onabort = () => reject(signal?.reason ?? new Problem("unreachable"));
    signal?.addEventListener("abort", () => sending.abort());
    sending.send(body as XMLHttpRequestBodyInit);
  });
}
