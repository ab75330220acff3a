import { type SubmitEvent, useState } from "react";
import { isBackwards, type Period, plain, presets } from "../state/periods";
import { useWords, type Words } from "../words";
import { Button } from "./parts";

const ENDS = ["from", "to"] as const;

/** One end of the period, as its two fields hold it. */
interface End {
  day: string;
  hour: string;
}

type Fields = Record<keyof Period, End>;

function fieldsOf(period: Period): Fields {
  const endOf = (value = "") => {
    const [day = "", hour = ""] = value.replace(/(:00)?Z$/, "").split("T");
    return { day, hour };
  };
  return { from: endOf(period.from), to: endOf(period.to) };
}

function periodOf(fields: Fields): Period {
  const textOf = ({ day, hour }: End) => (hour ? `${day}T${`${hour}:00`.slice(0, 8)}Z` : day);
  const given = ENDS.filter((end) => fields[end].day);
  return Object.fromEntries(given.map((end) => [end, textOf(fields[end])]));
}

function faultOf(fields: Fields, { period }: Words): string | undefined {
  const dateless = ENDS.find((end) => fields[end].hour && !fields[end].day);
  if (dateless) return period.dateless(period[dateless]);
  return isBackwards(periodOf(fields)) ? period.backwards : undefined;
}

export function PeriodForm(props: { period: Period; onChange: (period: Period) => void }) {
  const words = useWords();
  const shown = plain(props.period);
  const isShown = ({ from, to }: Period) => from === shown.from && to === shown.to;
  const [typed, setTyped] = useState<{ over: Period; fields: Fields; refused?: boolean }>();
  // Each preset makes new fields: nothing else clears a date that is half typed.
  const [presetsUsed, setPresetsUsed] = useState(0);
  // The timeline, the agent or Back has set another period, which the fields must show.
  if (typed && !isShown(typed.over)) setTyped(undefined);
  const fields = typed?.fields ?? fieldsOf(shown);
  const fault = faultOf(fields, words);

  function preset(period: Period) {
    setTyped(undefined);
    setPresetsUsed(presetsUsed + 1);
    props.onChange(period);
  }
  function submit(event: SubmitEvent) {
    event.preventDefault();
    if (fault) setTyped({ over: shown, fields, refused: true });
    else props.onChange(periodOf(fields));
  }

  return (
    <form className="map-stack" onSubmit={submit}>
      <div className="map-pairs map-presets">
        {Object.entries(presets(Date.now())).map(([name, period]) => (
          <Button key={name} aria-pressed={isShown(period)} onClick={() => preset(period)}>
            {words.period.presets[name as keyof ReturnType<typeof presets>]}
          </Button>
        ))}
      </div>
      {ENDS.map((name) => (
        <EndFields
          key={`${name} ${presetsUsed}`}
          label={words.period[name]}
          end={fields[name]}
          onChange={(end) => setTyped({ over: shown, fields: { ...fields, [name]: end } })}
        />
      ))}
      <p className="map-note">{words.period.note}</p>
      <div className="map-footer" data-pending={!!typed}>
        {typed?.refused && (
          <p className="notice danger" role="alert">
            {fault}
          </p>
        )}
        <button type="submit" className="button primary">
          {words.apply}
        </button>
      </div>
    </form>
  );
}

function EndFields(props: { label: string; end: End; onChange: (end: End) => void }) {
  const { label, end, onChange } = props;
  const { period } = useWords();
  return (
    <fieldset className="map-pairs map-end">
      <legend>{label}</legend>
      <input
        className="field"
        type="date"
        aria-label={label}
        value={end.day}
        onChange={({ target }) => onChange({ ...end, day: target.value })}
        min="1900-01-01"
        max="2200-12-31"
      />
      <input
        className="field"
        type="time"
        aria-label={period.hour(label)}
        value={end.hour}
        onChange={({ target }) => onChange({ ...end, hour: target.value })}
        step="any"
      />
    </fieldset>
  );
}
