/** How components reach the signed-in user's services and the open conversation. */

import { type Context, createContext, useContext } from "react";
import { useStore } from "zustand";
import type { Agent, Config, StoredReceipt } from "../api/generated";
import type { User } from "../auth/session";
import type { Conversation, ConversationServices } from "../conversation/conversation";
import type { Progress } from "../conversation/feed";
import { isSending } from "../conversation/uploads";
import type { Memory } from "../memory/memory";
import type { Navigation } from "./navigation";

export interface AppServices extends ConversationServices {
  config: Config;
  user: User;
  navigation: Navigation;
  memory: Memory;
}

export const ServicesContext = createContext<AppServices | null>(null);
export const ConversationContext = createContext<Conversation | null>(null);

function useProvided<Value>(context: Context<Value | null>): Value {
  const value = useContext(context);
  if (value === null) throw new Error("This component belongs inside the workbench.");
  return value;
}

export function useServices(): AppServices {
  return useProvided(ServicesContext);
}

export function useConversation(): Conversation {
  return useProvided(ConversationContext);
}

export function useConversationId(): string | null {
  return useStore(useConversation().store, ({ id }) => id);
}

export function useAgent(): Agent | null {
  return useStore(useConversation().store, ({ agent }) => agent);
}

export function useTitle(): string | null {
  const { directory } = useServices();
  const id = useConversationId();
  return useStore(directory.store, () => directory.find(id)?.title ?? null);
}

export function useProgress<Value>(select: (progress: Progress) => Value): Value {
  return useStore(useConversation().feed.store, select);
}

/** The id of the run that is being sent or answered. */
export function useActiveRun(): string | null {
  const sending = useStore(useConversation().outbox.store, (unsent) => unsent.unacknowledged?.id);
  const open = useProgress(({ transcript }) => transcript.open?.id);
  return sending ?? open ?? null;
}

/** Whether a message must wait: for a run, or for an upload, which it may be about. */
export function useMustWait(): boolean {
  const uploading = useStore(useConversation().uploads.store, (all) => all.some(isSending));
  return useActiveRun() !== null || uploading;
}

/** The receipts by id. The caller is redrawn when one of an earlier run has been fetched. */
export function useReceipts(): ReadonlyMap<string, StoredReceipt> {
  const { receipts } = useConversation();
  useStore(receipts.store, ({ fetches }) => fetches);
  return receipts.byId;
}
