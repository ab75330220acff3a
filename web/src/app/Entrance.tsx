/** The screens for a signed-out user and an unavailable broker. Each says what to do next. */

import "./entrance.css";
import { LogIn } from "lucide-react";
import type { ReactNode } from "react";
import type { Problem } from "../api/problems";
import type { Session, SignedOutReason } from "../auth/session";
import { useWords } from "../language";
import { Brand } from "../ui/Brand";
import { Phrase } from "../ui/Phrase";
import { Preferences } from "../ui/Preferences";
import { ProblemNotice } from "../ui/ProblemNotice";
import { RetryButton } from "../ui/RetryButton";

interface SignedOutProps {
  session: Session;
  reason: SignedOutReason;
  detail?: string;
}

export function SignedOut({ session, reason, detail }: SignedOutProps) {
  const words = useWords().entrance;
  const advice = session.signIn ? words.useProvider : words.useLink;
  return (
    <Entrance title={words[reason]}>
      <p>
        <Phrase text={reason === "notSetUp" ? words.setUp : advice} />
      </p>
      {reason === "expired" && <p>{words.draftKept}</p>}
      {detail && <p className="notice danger">{detail}</p>}
      {session.signIn && (
        <button type="button" className="button primary" onClick={() => session.signIn?.()}>
          <LogIn size={16} /> {words.signIn}
        </button>
      )}
    </Entrance>
  );
}

interface UnavailableProps {
  problem: Problem;
  retry: () => Promise<void>;
  signOut?: () => void;
}

export function Unavailable({ problem, retry, signOut }: UnavailableProps) {
  const words = useWords();
  return (
    <Entrance title={words.entrance.unavailable}>
      <ProblemNotice problem={problem} />
      <RetryButton problem={problem} retry={retry} />
      {signOut && (
        <button type="button" className="button" onClick={signOut}>
          {words.sidebar.signOut}
        </button>
      )}
    </Entrance>
  );
}

function Entrance({ title, children }: { title: string; children: ReactNode }) {
  return (
    <main className="entrance">
      <div className="entrance-card">
        <Brand />
        <h1>{title}</h1>
        {children}
      </div>
      <Preferences />
    </main>
  );
}
