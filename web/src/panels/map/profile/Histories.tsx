/** A vessel's events by type: how many there were, for how long, and the latest of them. */

import { ChevronRight } from "lucide-react";
import { joined, nameOf } from "../controls/descriptions";
import type { History, Profile, VesselEvent } from "../data/generated";
import { hoursText } from "../effort/describeCell";
import { useWords } from "../words";
import * as format from "../words/formats";
import type { ProfileWords } from "./words";

const KINDS = ["visits", "ports", "meetings", "gaps", "fishing", "loitering"] as const;

interface Common {
  profile: Profile;
  own: ProfileWords;
}

export function Histories({ profile, visits, own }: Common & { visits?: History | null }) {
  const all = { ...profile, visits };
  return (
    <section className="vessel-histories">
      {KINDS.map((kind) => {
        const history = all[kind];
        if (history === undefined) return null;
        // For a vessel that was not heard, no events is not the same as none having happened.
        const known = history?.count || profile.latest_position ? history : null;
        return (
          <OneKind key={kind} name={own.histories[kind]} history={known} {...{ profile, own }} />
        );
      })}
      <p className="map-note">{own.hoursNote}</p>
    </section>
  );
}

function OneKind({ name, history, ...common }: Common & { name: string; history: History | null }) {
  const words = useWords();
  if (!history?.count) {
    return (
      <p className="vessel-history">
        <span>{name}</span> <span>{history ? "0" : common.own.notKnown}</span>
      </p>
    );
  }
  const { count, ongoing, hours, latest } = history;
  const goingOn = ongoing ? common.own.ofThemOngoing(format.number(words, ongoing)) : null;
  const all = format.number(words, count);
  return (
    <details>
      <summary className="vessel-history">
        <ChevronRight size={14} />
        <span>{name}</span>{" "}
        <span>{joined(all, goingOn, hours === null ? null : hoursText(words, hours))}</span>
      </summary>
      <ul>
        {latest.map((event) => (
          <OneEvent key={event.id} event={event} {...common} />
        ))}
      </ul>
      {latest.length < count && (
        <p className="map-note">{common.own.latest(format.number(words, latest.length), all)}</p>
      )}
    </details>
  );
}

function OneEvent({ event, profile, own }: Common & { event: VesselEvent }) {
  const words = useWords();
  const { start, end, evidence } = event;
  const hours = event.hours_inside ?? event.hours;
  const other = partnerIn(event, profile);
  return (
    <li>
      {end ? format.period(words, { from: start, to: end }) : format.moment(words, start)}
      <p className="map-note">
        {joined(
          evidence.port,
          format.country(words, evidence.port_country),
          other && own.with(nameOf(other, words)),
          format.country(words, other?.flag),
          hours === null ? null : hoursText(words, hours),
          event.ongoing ? own.ongoing : null,
          event.inferred ? own.inferred : null,
        )}
      </p>
    </li>
  );
}

/** Returns the other vessel of a rendezvous. The profile's own can be on either side of it. */
function partnerIn(event: VesselEvent, profile: Profile) {
  if (event.type !== "rendezvous") return null;
  if (event.vessel_id !== profile.vessel_id) return { ...event, type: event.vessel_type };
  return {
    vessel_id: event.other_vessel_id,
    mmsi: event.other_mmsi,
    name: event.other_name,
    flag: event.other_flag,
    type: event.other_vessel_type,
  };
}
