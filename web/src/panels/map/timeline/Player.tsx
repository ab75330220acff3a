import { Pause, Play } from "lucide-react";
import { type CSSProperties, useEffect, useEffectEvent, useRef } from "react";
import { IconButton } from "../controls/parts";
import { useWords } from "../words";
import * as format from "../words/formats";
import { momentOf, type Playback } from "./usePlayback";
import { useTimelineWords } from "./words";

const MINUTE_MS = 60_000;
const STEP_MINUTES = [1, 5, 10, 30, 60, 180, 360];
const MOST_STEPS = 300;

/** The button that plays the tracks, and a slider that moves through their time. */
export function Player({ playback }: { playback: Playback }) {
  const { span, at = span[0], playing, silent } = playback;
  const words = useWords();
  const own = useTimelineWords();
  const minutes = (span[1] - span[0]) / MINUTE_MS;
  const step = (STEP_MINUTES.find((each) => minutes / each <= MOST_STEPS) ?? 1440) * MINUTE_MS;
  const [min, max] = [Math.floor(span[0] / step) * step, Math.ceil(span[1] / step) * step];
  const time = format.moment(words, momentOf(at - (at % MINUTE_MS)));
  const text = silent ? `${time} · ${own.silent}` : time;

  // React's onChange follows every move. The browser's own event comes when the slider is let go.
  const slider = useRef<HTMLInputElement>(null);
  const seek = useEffectEvent(() => playback.seek(Number(slider.current?.value)));
  useEffect(() => {
    const listening = new AbortController();
    slider.current?.addEventListener("change", () => seek(), listening);
    return () => listening.abort();
  }, []);

  return (
    <div className="timeline-player">
      <IconButton
        icon={playing ? Pause : Play}
        label={playing ? own.pause : own.play}
        onClick={playback.toggle}
      />
      <input
        ref={slider}
        type="range"
        aria-label={own.time}
        aria-valuetext={text}
        {...{ min, max, step }}
        value={at}
        style={{ "--played": `${(100 * (at - min)) / (max - min)}%` } as CSSProperties}
        onInput={({ currentTarget }) => playback.preview(Number(currentTarget.value))}
        onChange={() => {}}
        // A drag that ends where it began changes nothing, but must let go all the same.
        onPointerUp={({ currentTarget }) => playback.seek(Number(currentTarget.value))}
      />
      <time dateTime={momentOf(at)}>{text}</time>
    </div>
  );
}
