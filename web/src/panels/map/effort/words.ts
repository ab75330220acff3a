import { CATALOGUES, type Words } from "../words";

const en = {
  fishing: "Apparent fishing effort",
  otherHours: "Hours of events",
  perCell: (size: string) => `Hours in each cell of ${size}`,
  part: "Drawn around this view",
  scale: (breaks: string) => `Colour scale, with steps at ${breaks} hours`,
  failed: "The cells for this zoom did not load.",
  retry: "Load them again",
  cell: (size: string) => `Cell of ${size}`,
  hours: "Hours",
  events: "Events",
  vessels: "Vessels",
  corner: "South-west corner",
  cells: (size: string) => `Cells of ${size}`,
  listed: (size: string) => `Cells of ${size}, each named by its south-west corner.`,
  followsZoom: "The map’s cells change size with the zoom, so their hours can differ from these.",
  fix: "Draw these cells on the map",
  size: "Cell size",
  automatic: "Follows the zoom",
};

const es: typeof en = {
  fishing: "Esfuerzo pesquero aparente",
  otherHours: "Horas de eventos",
  perCell: (size) => `Horas en cada celda de ${size}`,
  part: "Dibujado en esta vista",
  scale: (breaks) => `Escala de colores, con saltos en ${breaks} horas`,
  failed: "No se cargaron las celdas de este zoom.",
  retry: "Cargarlas de nuevo",
  cell: (size) => `Celda de ${size}`,
  hours: "Horas",
  events: "Eventos",
  vessels: "Buques",
  corner: "Esquina suroeste",
  cells: (size) => `Celdas de ${size}`,
  listed: (size) => `Celdas de ${size}, cada una nombrada por su esquina suroeste.`,
  followsZoom: "Las del mapa cambian de tamaño con el zoom, así que sus horas pueden ser otras.",
  fix: "Dibujar estas celdas en el mapa",
  size: "Tamaño de celda",
  automatic: "Según el zoom",
};

/** The effort layer's words, in the language of the map's. */
export const effortWords = (words: Words) => (words === CATALOGUES.es ? es : en);
