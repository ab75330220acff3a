import type { Problem } from "../api/problems";
import { useWords } from "../language";
import { explain } from "../language/explain";
import { Phrase } from "./Phrase";

interface Props {
  problem: Problem;
  /** Set for an old problem, which a screen reader should not announce. */
  quiet?: boolean;
}

export function ProblemNotice({ problem, quiet }: Props) {
  const words = useWords();
  return (
    <div className="notice danger problem" role={quiet ? undefined : "alert"}>
      <p>
        <Phrase text={explain(problem, words)} />
      </p>
      {problem.message && <TechnicalDetails text={problem.message} />}
    </div>
  );
}

/** Folds away the broker's own words, which are in English. */
export function TechnicalDetails({ text }: { text: string }) {
  return (
    <details>
      <summary>{useWords().details}</summary>
      <p lang="en">{text}</p>
    </details>
  );
}
