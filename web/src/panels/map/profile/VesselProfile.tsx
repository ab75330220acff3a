/** All that is known about one vessel: who it is, where it went and what it did. */

import "./profile.css";
import { Route } from "lucide-react";
import { useState } from "react";
import type { Language } from "../../contract";
import { type Identity, joined, nameOf } from "../controls/descriptions";
import { explanationOf } from "../controls/explanations";
import { Button, Facts } from "../controls/parts";
import type { Upstream } from "../data/client";
import type { History, Profile } from "../data/generated";
import type { Period } from "../state/periods";
import type { Query } from "../state/schema";
import { useWords } from "../words";
import * as format from "../words/formats";
import { Histories } from "./Histories";
import { useDossier } from "./loading";
import { PROFILE_WORDS, type ProfileWords } from "./words";

interface Props {
  upstream: Upstream;
  attempt: number;
  language: Language;
  query: Query | null;
  vesselId: string;
  onTrack: (vessel: Identity, period: Period) => void;
}

export function VesselProfile({ upstream, attempt, language, query, vesselId, onTrack }: Props) {
  const words = useWords();
  const own = PROFILE_WORDS[language];
  const [allDates, setAllDates] = useState(false);
  const searched = query?.time ?? {};
  const period = allDates ? {} : searched;
  const { dossier, problem, retry } = useDossier(
    { upstream, attempt },
    { vesselId, period, query, language },
  );

  return (
    <div className="map-stack vessel-profile" aria-busy={!dossier && !problem}>
      {(searched.from || searched.to) && (
        <select
          className="field"
          aria-label={own.period}
          value={String(allDates)}
          onChange={({ target }) => setAllDates(target.value === "true")}
        >
          <option value="false">{format.period(words, searched)}</option>
          <option value="true">{own.allDates}</option>
        </select>
      )}
      {!dossier && !problem && <p role="status">{words.loading}</p>}
      {problem && (
        <div className="notice danger map-stack" role="alert">
          <p>
            <strong>{own.failed}</strong> {explanationOf(problem, words)}
          </p>
          <Button onClick={retry}>{words.retry}</Button>
        </div>
      )}
      {dossier?.profiles.length === 0 && <p className="notice warning">{own.unknown}</p>}
      {dossier?.profiles.map((profile) => (
        <OneVessel
          key={profile.vessel_id}
          visits={dossier.visits}
          onTrack={() => onTrack(profile, period)}
          {...{ profile, own }}
        />
      ))}
      {!!dossier?.provenance.warnings.length && (
        <section>
          <h4 className="map-label">{own.notes}</h4>
          <ul className="map-note">
            {dossier.provenance.warnings.map((warning) => (
              <li key={warning}>{warning}</li>
            ))}
          </ul>
        </section>
      )}
    </div>
  );
}

interface Part {
  profile: Profile;
  own: ProfileWords;
}

function OneVessel(props: Part & { visits?: History | null; onTrack: () => void }) {
  const { profile, own, visits, onTrack } = props;
  const words = useWords();
  const { details } = words;
  const { first_seen, latest_position: latest, length_m, type } = profile;
  return (
    <>
      <div>
        <h3 className="map-title">
          {nameOf(profile, words)}
          {profile.synthetic && <span className="map-synthetic">{words.synthetic}</span>}
        </h3>
        <p className="map-note">
          {joined(format.country(words, profile.flag), type && words.vesselTypes[type])}
        </p>
      </div>
      <Facts
        facts={[
          ["MMSI", profile.mmsi],
          ["IMO", profile.imo],
          [details.callSign, profile.call_sign],
          [details.length, length_m ? format.number(words, length_m, "m") : null],
          [own.otherNames, profile.other_names.join("\n")],
          [own.firstHeard, first_seen && format.moment(words, first_seen)],
          [own.lastHeard, latest && format.moment(words, latest.time)],
          [details.place, latest && format.place(words, [latest.lon, latest.lat])],
        ]}
      />
      {!latest && <p className="notice warning">{own.notHeard}</p>}
      {latest && (
        <Button onClick={onTrack}>
          <Route size={14} />
          {details.showTrack}
        </Button>
      )}
      <Histories {...{ profile, visits, own }} />
      <Lists {...{ profile, own }} />
      {profile.identities.length > 1 && <Identities {...{ profile, own }} />}
    </>
  );
}

function Lists({ profile, own }: Part) {
  const words = useWords();
  return (
    <section>
      <h4 className="map-label">{own.lists}</h4>
      {profile.lists.length === 0 && <p className="map-note">{own.onNoList}</p>}
      <ul>
        {profile.lists.map(({ id, name, entry }) => (
          <li key={JSON.stringify([id, entry])}>
            {name}
            <p className="map-note">{format.period(words, periodOf(entry))}</p>
          </li>
        ))}
      </ul>
    </section>
  );
}

function Identities({ profile, own }: Part) {
  const words = useWords();
  return (
    <section>
      <h4 className="map-label">{own.identities}</h4>
      <ul>
        {profile.identities.map((each) => (
          <li key={JSON.stringify(each)}>
            {nameOf(each, words)}
            <p className="map-note">
              {joined(
                each.mmsi && `MMSI ${each.mmsi}`,
                each.imo && `IMO ${each.imo}`,
                format.country(words, each.flag),
              )}
            </p>
            {(each.from || each.to) && (
              <p className="map-note">{format.period(words, periodOf(each))}</p>
            )}
            {each.vessel_id !== profile.vessel_id && <p className="map-note">{own.otherVessel}</p>}
          </li>
        ))}
      </ul>
    </section>
  );
}

function periodOf({ from, to }: { from?: string | null; to?: string | null }) {
  return { from: from ?? undefined, to: to ?? undefined };
}
