import { Route, Ship } from "lucide-react";
import type { VesselEvent } from "../data/generated";
import type { Item } from "../data/records";
import { lookUp, useWords } from "../words";
import * as format from "../words/formats";
import { describe, evidenceOf, type Identity, idOf, joined, nameOf } from "./descriptions";
import { Button, Facts, MarkIcon } from "./parts";

interface VesselActions {
  onTrack: (vesselId: string) => void;
  profile: { label: string; open: (vesselId: string) => void };
}

export function Details({ item, ...actions }: { item: Item } & VesselActions) {
  const words = useWords();
  const { mark, title, warning, vessels, facts } = describe(item, words);
  return (
    <>
      <h3 className="map-title">
        {mark && <MarkIcon mark={mark} />}
        {title}
        {"synthetic" in item.record && item.record.synthetic && (
          <span className="map-synthetic">{words.synthetic}</span>
        )}
      </h3>
      {vessels.map((vessel) => (
        <VesselCard key={idOf(vessel)} vessel={vessel} {...actions} />
      ))}
      {warning && <p className="notice warning">{warning}</p>}
      <Facts facts={facts} />
      {item.layer === "events" && <Grounds event={item.record} />}
    </>
  );
}

function VesselCard({ vessel, onTrack, profile }: { vessel: Identity } & VesselActions) {
  const words = useWords();
  const { name, mmsi, flag, type } = vessel;
  const id = idOf(vessel);
  return (
    <div className="map-vessel">
      <strong>{nameOf(vessel, words)}</strong>
      <span className="map-note">
        {joined(
          name && (mmsi ? `MMSI ${mmsi}` : id),
          format.country(words, flag),
          type && lookUp(words.vesselTypes, type),
        )}
      </span>
      {id && (
        <div className="map-choices">
          <Button onClick={() => onTrack(id)}>
            <Route size={14} />
            {words.details.showTrack}
          </Button>
          <Button onClick={() => profile.open(id)}>
            <Ship size={14} />
            {profile.label}
          </Button>
        </div>
      )}
    </div>
  );
}

function Grounds({ event }: { event: VesselEvent }) {
  const words = useWords();
  return (
    <>
      <section>
        <h4 className="map-label">{words.details.rule}</h4>
        <p>{event.rule}</p>
      </section>
      <section>
        <h4 className="map-label">{words.details.evidence}</h4>
        <Facts facts={evidenceOf(event, words)} />
      </section>
      {event.type !== "detection" && <p className="map-note">{words.details.caution}</p>}
    </>
  );
}
