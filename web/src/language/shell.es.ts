import type * as en from "./shell.en";

export const sidebar: typeof en.sidebar = {
  title: "Conversaciones",
  new: "Nueva conversación",
  untitled: "Conversación sin título",
  empty: "Sus conversaciones aparecerán aquí.",
  more: "Mostrar anteriores",
  rename: "Cambiar el título",
  renameTitle: "Cambiar el título de la conversación",
  titleField: "Título",
  save: "Guardar",
  delete: "Eliminar",
  deleteTitle: "¿Eliminar esta conversación?",
  deleteWarning: (title) =>
    `Se eliminará «${title}» con sus adjuntos, archivos de trabajo y datos pendientes. Los datos recordados se conservan. No se puede deshacer.`,
  noSuchPage: "No hay ninguna página en esta dirección",
  checkAddress: "Puede que el enlace esté mal escrito o incompleto.",
  toStart: "Ir al inicio",
  signOut: "Cerrar sesión",
  search: "Buscar conversaciones",
  clearSearch: "Borrar la búsqueda",
  found: (count, more) => `Resultados: ${more ? "más de " : ""}${count}`,
  nothingFound: "Ninguna conversación tiene todas esas palabras en su título y sus preguntas.",
  keys: "Las flechas arriba y abajo recorren las conversaciones. La flecha derecha lleva a Cambiar el título y Eliminar.",
};

export const welcome: typeof en.welcome = {
  title: (agent) => `Pregunte a ${agent}`,
  agent: "Agente",
  examples: "Ejemplos",
  noModel: "No hay un modelo configurado, así que aún no se pueden responder preguntas.",
  setModelHere: "Defina `MOTHERSHIP_MODEL_KEY` y vuelva a iniciar Mothership.",
  setModelInChart: "Un administrador puede configurarlo en los valores `model` del chart de Helm.",
  commandsWork: "Los comandos funcionan sin modelo.",
  sandbox:
    "Cada conversación tiene un entorno aislado y privado. Sus archivos se guardan, así que puede dejarla y retomarla después.",
};
