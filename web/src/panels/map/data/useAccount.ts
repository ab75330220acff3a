import { useEffect, useEffectEvent, useState } from "react";
import { call, type Upstream } from "./client";
import type { Account } from "./generated";

export interface Linking extends Account {
  link: (token: string) => Promise<void>;
  unlink: () => Promise<void>;
}

/** The user's Skylight account. `onChange` follows a link or an unlink. */
export function useAccount(upstream: Upstream, onChange: () => void): Linking {
  // Until the API says otherwise, the form is offered: using it gives the real reason for a fault.
  const [account, setAccount] = useState<Account>({ linked: false, available: true });
  const ask = (method: string, body?: object) => call<Account>(upstream, method, "account", body);
  const look = useEffectEvent(() => ask("GET").then(setAccount, () => {}));
  useEffect(() => void look(), []);

  async function change(method: string, body?: object) {
    setAccount(await ask(method, body));
    onChange();
  }
  return { ...account, link: (token) => change("PUT", { token }), unlink: () => change("DELETE") };
}
