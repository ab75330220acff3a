import { useStore } from "zustand";
import { useServices } from "../app/context";
import { Retry } from "../ui/Retry";

/** Shows why the facts could not be loaded, if that is so. */
export function ReadingFailure({ quiet }: { quiet?: boolean }) {
  const { memory } = useServices();
  const failure = useStore(memory.store, (known) => known.failure);
  return failure && <Retry problem={failure} quiet={quiet} retry={memory.refresh} />;
}
