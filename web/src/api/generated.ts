// Written by `make generate`, from the broker's OpenAPI and WebSocket schemas. Do not edit it here.

import type {AGUIEvent} from "@ag-ui/core";

export type BrokerType =
  Config | PageAgent | ConversationSummary | WorkspaceFile | Trace | Fact | MemorySettings | ClientFrame | ServerFrame;
export type ClientFrame = Auth | Message | Cancel | Close;
export type JsonValue = unknown;
export type ServerFrame = Hello | Status | EventFrame | ErrorFrame;

export interface Config {
  version: string;
  issuer: string;
  audience: string;
  model_set: boolean;
  anthropic_model: boolean;
  embedded: boolean;
  sign_in: SignIn | null;
  tiles: Tiles | null;
}
export interface SignIn {
  client_id: string;
  scope: string;
  parameters: {
    [k: string]: string;
  };
}
export interface Tiles {
  url: string;
  credit: string;
}
export interface PageAgent {
  items: Agent[];
  next?: string | null;
}
export interface Agent {
  name: string;
  description: string;
  image: string;
  model: string;
  small_model: string | null;
  harness: string;
  evaluated: boolean;
  direct_commands: boolean;
  panel: string | null;
  examples: Example[];
}
export interface Example {
  question: {
    [k: string]: string;
  };
  command: string | null;
}
export interface ConversationSummary {
  id: string;
  agent: string;
  title: string | null;
  created_at: string;
  updated_at: string;
  last_seq: number;
  sandbox: "starting" | "ready" | "closed" | "failed";
  detail: string;
  open_run: string | null;
}
export interface WorkspaceFile {
  path: string;
  size: number;
  modified_at: string;
}
export interface Trace {
  id: string;
  seq: number;
  sandbox: string;
  origin: Origin | null;
  models: Spending[];
  cost_usd: number | null;
  complete: boolean;
}
export interface Origin {
  image: string | null;
  image_id: string | null;
  harness: string;
  model: string;
  small_model: string | null;
  soul: string | null;
  skills: Skill[];
}
export interface Skill {
  name: string;
  version: string | null;
  digest: string;
}
export interface Spending {
  model: string;
  calls: number;
  input_tokens: number;
  output_tokens: number;
  cache_read_input_tokens: number;
  cache_creation_input_tokens: number;
  reason: string;
  cost_usd: number | null;
  complete: boolean;
}
export interface Fact {
  id: string;
  text: string;
  status: "pending" | "accepted";
  agent: string;
  conversation: string;
  run: string;
  proposed_at: string;
  accepted_at: string | null;
}
export interface MemorySettings {
  enabled: boolean;
}
export interface Auth {
  type: "auth";
  token: string;
  after?: number;
}
export interface Message {
  type: "message";
  id: string;
  text: string;
  state?: JsonValue;
}
export interface Cancel {
  type: "cancel";
  id: string;
}
export interface Close {
  type: "close";
}
export interface Hello {
  type: "hello";
  last_seq: number;
  expires_at: string;
}
export interface Status {
  type: "status";
  sandbox: "starting" | "ready" | "closed" | "failed";
  detail: string;
}
export interface EventFrame {
  seq: number;
  event: AGUIEvent;
  type: "event";
}
export interface ErrorFrame {
  type: "error";
  code: string;
  message: string;
  id?: string | null;
}
