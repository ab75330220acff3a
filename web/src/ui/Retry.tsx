import type { ComponentProps } from "react";
import { useWords } from "../language";
import { handOverFocus } from "./focus";
import { ProblemNotice } from "./ProblemNotice";

/** Why something could not be loaded, and a button to try again. */
export function Retry({
  retry,
  ...notice
}: ComponentProps<typeof ProblemNotice> & { retry: () => void }) {
  return (
    <div className="retry">
      <ProblemNotice {...notice} />
      <button ref={handOverFocus} type="button" className="button" onClick={retry}>
        {useWords().retry}
      </button>
    </div>
  );
}
