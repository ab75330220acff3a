import type { Session } from "../auth/session";
import type { Language } from "../panels/contract";
import type {
  Agent,
  Config,
  ConversationSummary,
  Fact,
  Feedback,
  MemorySettings,
  NewFeedback,
  PageAgent,
  Preview,
  StoredReceipt,
  Trace,
  TranscriptPage,
  WorkspaceFile,
} from "./generated";
import { asProblem, isCutOff, Problem, successful } from "./problems";
import { reach, type Sending } from "./sending";

type Page<Item> = Omit<PageAgent, "items"> & { items: Item[] };

const escaped = encodeURIComponent;

export async function fetchConfig(): Promise<Config> {
  return (await successful(await reach("/v1/config"))).json();
}

/** Asks the broker whether it accepts a token. */
export async function isAccepted(token: string): Promise<boolean> {
  const response = await reach("/v1/agents", { headers: { Authorization: `Bearer ${token}` } });
  return response.status !== 401 && (await successful(response)).ok;
}

/** The broker's HTTP API, as the signed-in user. Failures are thrown as a `Problem`. */
export class Broker {
  private readonly userId: string | null;

  constructor(private readonly session: Session) {
    this.userId = session.userId;
  }

  agents(): Promise<Agent[]> {
    return this.all("/v1/agents");
  }

  /** Lists conversations by their last activity. With `q`, only those that have that text. */
  conversations(
    asked: { limit: number; q?: string; after?: string | null },
    signal?: AbortSignal,
  ): Promise<Page<ConversationSummary>> {
    const query = new URLSearchParams({ order: "updated", limit: String(asked.limit) });
    if (asked.q) query.set("q", asked.q);
    if (asked.after) query.set("after", asked.after);
    return this.json(`/v1/conversations?${query}`, { signal });
  }

  create(agent: string, title?: string): Promise<ConversationSummary> {
    // At the user's limit, the broker first puts another of their conversations to sleep.
    const request = withJson("POST", { agent, title });
    return this.json("/v1/conversations", { ...request, patience: "long" });
  }

  get(id: string): Promise<ConversationSummary> {
    return this.json(conversationPath(id));
  }

  rename(id: string, title: string): Promise<ConversationSummary> {
    return this.json(conversationPath(id), withJson("PATCH", { title }));
  }

  close(id: string): Promise<ConversationSummary> {
    return this.json(`${conversationPath(id)}/close`, { method: "POST", patience: "long" });
  }

  async delete(id: string): Promise<void> {
    await this.call(conversationPath(id), { method: "DELETE", patience: "long" });
  }

  /** Returns whole runs, newest first: the last ones, or those that started before that `seq`. */
  transcript(id: string, limit: number, before?: number): Promise<TranscriptPage> {
    const cursor = before === undefined ? "" : `&before=${before}`;
    return this.json(`${conversationPath(id)}/transcript?limit=${limit}${cursor}`);
  }

  receipt(id: string, receipt: string): Promise<StoredReceipt> {
    return this.json(`${conversationPath(id)}/receipts/${escaped(receipt)}`);
  }

  files(id: string): Promise<WorkspaceFile[]> {
    return this.all(`${conversationPath(id)}/files`, { patience: "long" });
  }

  readFile(id: string, path: string): Promise<Blob> {
    return this.blob(filePath(id, path));
  }

  /** Without `replace`, a name that is taken gives the problem `file_exists`. */
  async writeFile(
    id: string,
    file: File,
    replace: boolean,
    watch: Sending,
  ): Promise<WorkspaceFile> {
    // Looking first saves sending the file twice. The header covers one that appears meanwhile.
    if (!replace && (await this.lists(id, file.name, watch.signal)))
      throw new Problem("file_exists");
    const headers = replace ? undefined : { "If-None-Match": "*" };
    try {
      const request: Sending = {
        ...watch,
        method: "PUT",
        body: file,
        headers,
        patience: "longest",
      };
      return await this.json(filePath(id, file.name), request);
    } catch (error) {
      throw isCutOff(error) ? new Problem("upload_cut") : error;
    }
  }

  /** A file that is already gone is no error. */
  async deleteFile(id: string, path: string): Promise<void> {
    try {
      await this.call(filePath(id, path), { method: "DELETE", patience: "longest" });
    } catch (error) {
      if (!["no_such_file", "no_sandbox"].includes(asProblem(error).code)) throw error;
    }
  }

  attachment(id: string, attachment: string): Promise<Blob> {
    return this.blob(`${conversationPath(id)}/attachments/${escaped(attachment)}`);
  }

  /** The start of an attached table or text, as the broker reads it. */
  preview(id: string, attachment: string): Promise<Preview> {
    const path = `${conversationPath(id)}/attachments/${escaped(attachment)}/preview`;
    return this.json(path, { patience: "long" });
  }

  report(id: string, language: Language, marks: { group: string; decimal: string }): Promise<Blob> {
    const query = new URLSearchParams({ language, ...marks });
    return this.blob(`${conversationPath(id)}/report?${query}`);
  }

  /** Returns the trace of the run whose `RUN_STARTED` has that `seq`, if one was recorded. */
  async trace(id: string, seq: number): Promise<Trace | null> {
    const path = `${conversationPath(id)}/runs?after=${seq - 1}&limit=1`;
    const { items } = await this.json<Page<Trace>>(path);
    return items.find((trace) => trace.seq === seq) ?? null;
  }

  feedback(id: string): Promise<Feedback[]> {
    return this.all(`${conversationPath(id)}/feedback`);
  }

  saveFeedback(id: string, run: string, feedback: NewFeedback): Promise<Feedback> {
    return this.json(feedbackPath(id, run), withJson("PUT", feedback));
  }

  async deleteFeedback(id: string, run: string): Promise<void> {
    await this.call(feedbackPath(id, run), { method: "DELETE" });
  }

  facts(): Promise<Fact[]> {
    return this.all("/v1/memory");
  }

  acceptFact(id: string): Promise<Fact> {
    return this.json(`/v1/memory/${escaped(id)}/accept`, { method: "POST" });
  }

  restoreFact({ id, text, agent, conversation, run, proposed_at }: Fact): Promise<Fact> {
    const fact = { text, agent, conversation, run, proposed_at };
    return this.json(`/v1/memory/${escaped(id)}`, withJson("PUT", fact));
  }

  async deleteFact(id: string): Promise<void> {
    await this.call(`/v1/memory/${escaped(id)}`, { method: "DELETE" });
  }

  memorySettings(): Promise<MemorySettings> {
    return this.json("/v1/memory/settings");
  }

  changeMemorySettings(settings: MemorySettings): Promise<MemorySettings> {
    return this.json("/v1/memory/settings", withJson("PATCH", settings));
  }

  /** Calls one of the agent's services, and returns its response whatever the status. */
  upstream(agent: string, path: string, request?: RequestInit): Promise<Response> {
    return this.send(`/v1/agents/${escaped(agent)}/upstreams/${path}`, {
      patience: "longest",
      ...request,
    });
  }

  /** Whether the name is in the page of the listing that starts just before it. */
  private async lists(id: string, name: string, signal: Sending["signal"]): Promise<boolean> {
    const before = [...name].slice(0, -1).join("");
    const path = `${conversationPath(id)}/files?after=${escaped(before)}`;
    const { items } = await this.json<Page<WorkspaceFile>>(path, { signal, patience: "long" });
    return items.some((file) => file.path === name);
  }

  private async all<Item>(path: string, request?: Sending): Promise<Item[]> {
    let page = await this.json<Page<Item>>(path, request);
    let items = page.items;
    while (page.next) {
      page = await this.json(`${path}?after=${escaped(page.next)}`, request);
      items = items.concat(page.items);
    }
    return items;
  }

  private async json<Body>(path: string, request?: Sending): Promise<Body> {
    return (await this.call(path, request)).json();
  }

  private async blob(path: string): Promise<Blob> {
    return (await this.call(path, { patience: "long" })).blob();
  }

  private async call(path: string, request?: Sending): Promise<Response> {
    const token = this.session.token;
    let response = await this.send(path, request);
    if (response.status === 401 && (await this.session.replace(token))) {
      response = await this.send(path, request);
    }
    return successful(response);
  }

  private async send(path: string, request?: Sending): Promise<Response> {
    // Work that one user began must never go on with the token of the next.
    if (this.session.userId !== this.userId) throw new Problem("unauthorized");
    const headers = new Headers(request?.headers);
    headers.set("Authorization", `Bearer ${this.session.token}`);
    return reach(path, { ...request, headers });
  }
}

export function conversationPath(id: string): string {
  return `/v1/conversations/${escaped(id)}`;
}

function filePath(id: string, path: string): string {
  return `${conversationPath(id)}/files/${path.split("/").map(escaped).join("/")}`;
}

function feedbackPath(id: string, run: string): string {
  return `${conversationPath(id)}/runs/${escaped(run)}/feedback`;
}

function withJson(method: string, body: object): RequestInit {
  return { method, body: JSON.stringify(body), headers: { "Content-Type": "application/json" } };
}
