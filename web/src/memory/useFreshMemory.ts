import { useEffect } from "react";
import { useServices } from "../app/context";

/** Reloads the facts whenever they may have changed, because the broker does not announce it. */
export function useFreshMemory(): void {
  const { memory, navigation } = useServices();
  useEffect(() => {
    const { refresh } = memory;
    const listening = new AbortController();
    const { signal } = listening;
    addEventListener("focus", refresh, { signal });
    addEventListener("online", refresh, { signal });
    const stopWatching = navigation.store.subscribe(
      (now, before) => now.conversation !== before.conversation && refresh(),
    );
    refresh();
    return () => {
      listening.abort();
      stopWatching();
    };
  }, [memory, navigation]);
}
