import { CATALOGUES, useWords } from "../words";

const en = {
  timeline: "Timeline",
  byDay: (what: string) => `${what} by day`,
  mixed: { any: "Events of any type", several: "Events of several types" },
  total: (figure: string) => `Total: ${figure}`,
  measure: "Measure",
  measures: { hours: "Hours", count: "Count" },
  counts: {
    events: (count: string, one: boolean) => `${count} ${one ? "event" : "events"}`,
    vessels: (count: string, one: boolean) => `${count} ${one ? "vessel" : "vessels"}`,
    tracks: (count: string, one: boolean) => `${count} ${one ? "position" : "positions"}`,
  },
  noData: "No data",
  noPositions: "no positions that day",
  unknown: "None found; coverage unknown",
  noDays: "No day has data.",
  failed: "The days did not load.",
  retry: "Load the days again",
  wider: "Show more days",
  narrower: "Show only the period",
  day: "Day",
  dayHint: "Drag to set the period. By keyboard, arrows read each day and Enter chooses it.",
  ends: { from: "First day", to: "Last day" },
  play: "Play the track",
  pause: "Pause",
  time: "Time on the track",
  silent: "no position",
};

const es: typeof en = {
  timeline: "Línea de tiempo",
  byDay: (what) => `${what} por día`,
  mixed: { any: "Eventos de todo tipo", several: "Eventos de varios tipos" },
  total: (figure) => `Total: ${figure}`,
  measure: "Medida",
  measures: { hours: "Horas", count: "Número" },
  counts: {
    events: (count, one) => `${count} ${one ? "evento" : "eventos"}`,
    vessels: (count, one) => `${count} ${one ? "buque" : "buques"}`,
    tracks: (count, one) => `${count} ${one ? "posición" : "posiciones"}`,
  },
  noData: "Sin datos",
  noPositions: "sin posiciones ese día",
  unknown: "Sin resultados; cobertura desconocida",
  noDays: "Ningún día tiene datos.",
  failed: "No se cargaron los días.",
  retry: "Cargar los días de nuevo",
  wider: "Mostrar más días",
  narrower: "Mostrar solo el periodo",
  day: "Día",
  dayHint:
    "Arrastre para fijar el periodo. Con el teclado, las flechas leen cada día e Intro lo elige.",
  ends: { from: "Primer día", to: "Último día" },
  play: "Reproducir la trayectoria",
  pause: "Pausar",
  time: "Momento de la trayectoria",
  silent: "sin posición",
};

export type TimelineWords = typeof en;

export const useTimelineWords = () => (useWords() === CATALOGUES.es ? es : en);
