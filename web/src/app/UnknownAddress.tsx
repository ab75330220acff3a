import { useWords } from "../language";
import { conversationIn, panelLinkIn } from "./addresses";
import { useServices } from "./context";

/** Whether the page has something to show at the browser's present address. */
export function isKnownAddress(): boolean {
  const { pathname, origin } = location;
  const isStart = ["/", "/signed-in"].includes(pathname);
  return isStart || !!conversationIn(pathname) || !!panelLinkIn(origin + pathname);
}

export function UnknownAddress() {
  const words = useWords().sidebar;
  const { navigation } = useServices();
  return (
    <div className="centred" role="alert">
      <h2>{words.noSuchPage}</h2>
      <p className="muted">{words.checkAddress}</p>
      <button type="button" className="button primary" onClick={() => navigation.startNew()}>
        {words.toStart}
      </button>
    </div>
  );
}
