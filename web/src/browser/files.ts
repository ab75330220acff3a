/** Bytes from a sandbox, handed to the browser in ways that cannot run them on this origin. */

const DOWNLOAD_START_MS = 60_000;

/** Downloads a blob. Its URL has the page's origin, so it gets a type that no browser runs. */
export function saveAs(name: string, bytes: Blob): void {
  const link = document.createElement("a");
  link.href = URL.createObjectURL(new Blob([bytes], { type: "application/octet-stream" }));
  link.download = name;
  link.click();
  setTimeout(() => URL.revokeObjectURL(link.href), DOWNLOAD_START_MS);
}

/** Makes a data URL, which has no origin even when the user opens it in its own tab. */
export function dataAddress(bytes: Blob, type: string): Promise<string> {
  return new Promise((resolve, reject) => {
    const reader = new FileReader();
    reader.onload = () => resolve(String(reader.result));
    reader.onerror = () => reject(reader.error);
    reader.readAsDataURL(new Blob([bytes], { type }));
  });
}
