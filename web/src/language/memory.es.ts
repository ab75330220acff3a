import type { Words } from "./en";

export const memory: Words["memory"] = {
  title: "Memoria",
  titleWhileOff: "Sin memoria",
  pendingCount: (count) => (count === 1 ? "1 pendiente" : `${count} pendientes`),
  about:
    "Un agente puede proponer datos sobre usted para usarlos en otras conversaciones. Solo recibe los que usted acepte, y ningún otro agente los recibe.",
  use: "Usar la memoria",
  whileOn: "Los agentes reciben los datos aceptados y pueden proponer más.",
  whileOff: "Sus datos se conservan, pero ningún agente los recibe ni puede proponer más.",
  empty: "Aún no hay datos. Pida a un agente que recuerde algo, como la zona en la que trabaja.",
  pending: "Pendiente",
  source: "Abrir su conversación",
  sourceDeleted: "De una conversación eliminada",
  accept: "Recordar",
  decline: "No, gracias",
  delete: "Olvidar",
  undo: "Deshacer",
  proposal: "Dato propuesto",
  states: {
    unknown: "Dato propuesto",
    pending: "¿Recordar esto sobre usted?",
    accepted: "Recordado",
    gone: "Descartado",
    forgotten: "Olvidado",
  },
  notes: {
    running: "Podrá aceptarlo cuando termine la respuesta.",
    pending: "Acéptelo solo si es cierto y quiere que se use en otras conversaciones.",
    accepted: "Este agente lo recibe en todas sus conversaciones con usted.",
    gone: "Se rechazó, se eliminó o lo sustituyó una propuesta posterior.",
    forgotten: "Ya no lo recibe ningún agente.",
    off: "La memoria está desactivada, así que ningún agente lo recibe.",
  },
};
