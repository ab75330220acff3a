import type { en } from "./transcript.en";

export const es: typeof en = {
  rows: (count) => `${count} filas.`,
  someRows: (shown, total) => `Se muestran las primeras ${shown} de ${total} filas.`,
  someColumns: (shown, total) => `Se muestran las primeras ${shown} de ${total} columnas.`,
  longCells: "Las celdas largas están cortadas.",
  cut: "Solo se muestra el principio.",
  downloadHasAll: "Descargue el archivo para verlo entero.",
  empty: "El archivo no tiene filas.",
  notATable: (line) =>
    `Se muestra como texto porque la fila de la línea ${line} tiene una comilla mal puesta.`,
  assumedEncoding: (name) =>
    `Leído como ${name}. Si alguna letra se ve mal, guarde el archivo en UTF-8.`,
  notText: "Este archivo no es de texto, así que no se puede mostrar.",

  unfinishedAnswer: "(Esta respuesta quedó sin terminar.)",
  failed: "Falló",
  result: "Resultado",
  arguments: { content: "Contenido", old_text: "Texto anterior", new_text: "Texto nuevo" },

  leave: "¿Abrir otro sitio?",
  leaveWarning:
    "El agente escribió este enlace. El sitio recibirá la dirección completa, que podría contener información de esta conversación.",
  address: "Dirección",
  open: (host) => `Abrir ${host}`,
  write: "Escribir un correo",
};
