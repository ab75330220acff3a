import { useCallback, useEffect, useState } from "react";
import { useStore } from "zustand";
import { Broker } from "../api/broker";
import type { Agent, Config } from "../api/generated";
import type { Session, User } from "../auth/session";
import { AllWork } from "../conversation/allWork";
import { Directory } from "../conversation/directory";
import { forgetEverything, keepFor } from "../conversation/tabState";
import { Memory } from "../memory/memory";
import { Loading } from "../ui/Loading";
import { useLoaded } from "../ui/tasks";
import { type AppServices, ServicesContext } from "./context";
import { SignedOut, Unavailable } from "./Entrance";
import { Navigation } from "./navigation";
import { Workbench } from "./Workbench";

interface Props {
  config: Config;
  session: Session;
}

export function App({ config, session }: Props) {
  const state = useStore(session.store);
  // Signing out in one tab can end the session in the others.
  useEffect(
    () => session.store.subscribe(({ kind }) => kind === "signedOut" && forgetEverything()),
    [session],
  );
  if (state.kind !== "signedIn") {
    return <SignedOut session={session} reason={state.kind} detail={state.detail} />;
  }
  return <SignedIn key={state.user.id} config={config} session={session} user={state.user} />;
}

function SignedIn({ config, session, user }: Props & { user: User }) {
  const [broker] = useState(() => new Broker(session));
  const agents = useLoaded(useCallback(() => broker.agents(), [broker]));
  if (agents.problem) {
    const signOut = () => session.signOut();
    return <Unavailable problem={agents.problem} retry={agents.reload} signOut={signOut} />;
  }
  if (!agents.value) return <Loading />;
  return (
    <WithServices
      config={config}
      session={session}
      user={user}
      broker={broker}
      agents={agents.value}
    />
  );
}

function WithServices(props: Props & { user: User; broker: Broker; agents: Agent[] }) {
  // A refreshed token brings an equal `user`, which must not reopen the conversation.
  const [given] = useState(props);
  const [services, setServices] = useState<AppServices | null>(null);

  useEffect(() => {
    keepFor(given.user.id);
    const directory = new Directory(given.broker);
    const allWork = new AllWork({ ...given, directory });
    const shared = { ...given, directory, allWork };
    const navigation = new Navigation(shared);
    setServices({ ...shared, navigation, memory: new Memory(given.broker) });
    return () => {
      allWork.dispose();
      navigation.dispose();
    };
  }, [given]);

  return <ServicesContext value={services}>{services && <Workbench />}</ServicesContext>;
}
