import type { Language } from "../../contract";

const en = {
  open: "Profile",
  title: "Vessel profile",
  period: "Period of the profile",
  allDates: "All dates",
  failed: "The profile could not be loaded.",
  unknown: "The data has no such vessel.",
  otherNames: "Other names",
  firstHeard: "First heard",
  lastHeard: "Last heard",
  notHeard: "The vessel was not heard in this period, so what it did is unknown.",
  histories: {
    visits: "Visits to the map’s area",
    ports: "Port visits",
    meetings: "Rendezvous",
    gaps: "AIS gaps",
    fishing: "Apparent fishing",
    loitering: "Loitering",
  },
  notKnown: "Not known",
  hoursNote: "Hours count only the time within the period.",
  latest: (some: string, all: string) => `The latest ${some} of ${all}.`,
  with: (vessel: string) => `With ${vessel}`,
  ongoing: "Still going on",
  inferred: "Inferred, not seen",
  identities: "Identities by date",
  otherVessel: "Another vessel, with the same MMSI or IMO number",
  lists: "Watch lists",
  onNoList: "It is on no list that you can see.",
  notes: "Notes on the data",
};

export type ProfileWords = typeof en;

const es: ProfileWords = {
  open: "Perfil",
  title: "Perfil del buque",
  period: "Periodo del perfil",
  allDates: "Todas las fechas",
  failed: "No se pudo cargar el perfil.",
  unknown: "Ese buque no figura en los datos.",
  otherNames: "Otros nombres",
  firstHeard: "Primera señal",
  lastHeard: "Última señal",
  notHeard: "No hubo señales del buque en este periodo, así que no se sabe qué hizo.",
  histories: {
    visits: "Visitas al área del mapa",
    ports: "Escalas en puerto",
    meetings: "Encuentros",
    gaps: "Interrupciones de AIS",
    fishing: "Pesca aparente",
    loitering: "Merodeo",
  },
  notKnown: "Se desconoce",
  hoursNote: "Las horas solo cuentan el tiempo dentro del periodo.",
  latest: (some, all) => `Se muestra lo más reciente: ${some} de ${all}.`,
  with: (vessel) => `Con ${vessel}`,
  ongoing: "En curso",
  inferred: "Inferida, no observada",
  identities: "Identidades por fecha",
  otherVessel: "Otro buque, con el mismo MMSI o número IMO",
  lists: "Listas de seguimiento",
  onNoList: "No figura en ninguna lista que usted pueda ver.",
  notes: "Notas sobre los datos",
};

export const PROFILE_WORDS: Record<Language, ProfileWords> = { en, es };
