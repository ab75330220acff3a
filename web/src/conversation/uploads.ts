import { createStore } from "zustand";
import { MAX_FILE_BYTES } from "../api/limits";
import { asProblem, Problem } from "../api/problems";

export interface Upload {
  name: string;
  size: number;
  outcome: "sending" | "sent" | "asking" | Problem;
  /** While `asking`: the file that would replace one of the same name. */
  file?: File;
}

/** Files on their way to the workspace, one at a time, and what became of them. */
export class Uploads {
  readonly store = createStore<Upload[]>(() => []);
  private queue = Promise.resolve();

  constructor(private readonly write: (file: File, replace: boolean) => Promise<unknown>) {}

  add(file: File, replace = false): void {
    if (file.size > MAX_FILE_BYTES) {
      this.show(file, new Problem("file_too_large"));
    } else {
      this.show(file, "sending");
      this.queue = this.queue.then(() => this.send(file, replace));
    }
  }

  /** The user's answer to whether a file may replace the one of the same name. */
  decide(file: File, replace: boolean): void {
    if (!this.store.getState().some((upload) => upload.file === file)) return;
    if (replace) this.add(file, true);
    else this.show(file, new Problem("file_exists"));
  }

  refuseFolder(name: string): void {
    this.show({ name, size: 0 }, new Problem("folder"));
  }

  dismiss(unwanted: (upload: Upload) => boolean): void {
    this.store.setState((all) => all.filter((upload) => !unwanted(upload)), true);
  }

  dismissSent(): void {
    this.dismiss(({ outcome }) => outcome === "sent");
  }

  private async send(file: File, replace: boolean): Promise<void> {
    const outcome = await this.write(file, replace).then(() => "sent" as const, asProblem);
    if (outcome !== "sent" && outcome.code === "file_exists") this.show(file, "asking", file);
    else this.show(file, outcome);
  }

  private show(
    { name, size }: Pick<File, "name" | "size">,
    outcome: Upload["outcome"],
    file?: File,
  ): void {
    const all = this.store.getState();
    const index = all.findIndex((upload) => upload.name === name);
    const upload = { name, size, outcome, file };
    this.store.setState(index < 0 ? [...all, upload] : all.with(index, upload), true);
  }
}
