import "@fontsource-variable/inter/wght.css";
import "./theme.css";
import "./styles/base.css";
import "./styles/shared.css";
import { createRoot } from "react-dom/client";
import { fetchConfig } from "./api/broker";
import { asProblem } from "./api/problems";
import { App } from "./app/App";
import { Unavailable } from "./app/Entrance";
import { takeTokenFromAddress } from "./auth/link";
import { startSession } from "./auth/startSession";
import { ignoreDoubleClicks } from "./browser/doubleClicks";
import { followPreferences } from "./browser/preferences";
import { Loading } from "./ui/Loading";

const linkToken = takeTokenFromAddress();
const root = createRoot(document.getElementById("root") as HTMLElement);

async function start(): Promise<void> {
  try {
    const config = await fetchConfig();
    root.render(<App config={config} session={await startSession(config, linkToken)} />);
  } catch (error) {
    root.render(<Unavailable problem={asProblem(error)} retry={start} />);
  }
}

followPreferences();
ignoreDoubleClicks();
root.render(<Loading />);
void start();
