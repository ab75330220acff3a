import type { Words } from "./en";

export const sandbox: Words["sandbox"] = {
  starting: "Iniciando el entorno",
  waking: "Reanudando",
  ready: "Entorno listo",
  unsaved: "Archivos sin guardar",
  asleep: "En reposo",
  closed: "Entorno cerrado",
  filesExpired: "En reposo",
  notRestored: "Archivos sin restaurar",
  failed: "El entorno falló",
  unknown: "Sin conexión",
  carryOn: "Su próximo mensaje continúa con ellos.",
  wasClosed:
    "El entorno se cerró. Sus archivos se eliminaron. El próximo mensaje iniciará uno nuevo.",
  wereExpired:
    "Los archivos guardados se eliminaron porque llevaban mucho tiempo sin usarse. Las respuestas y los adjuntos se conservan.",
  restoreAgain:
    "Se intentará de nuevo con el próximo mensaje o archivo que envíe. Si sigue fallando, descárguelos y cierre el entorno para empezar sin ellos.",
  startsWithFiles:
    "El próximo mensaje iniciará uno nuevo, con sus archivos tal como se guardaron por última vez.",
  startsAnew: "El próximo mensaje iniciará uno nuevo.",
  close: "Cerrar entorno",
  closeTitle: "¿Cerrar el entorno y eliminar sus archivos?",
  closeWarning:
    "Se eliminarán todos sus archivos, incluidos los que subió y las copias guardadas, y se detendrá lo que esté en curso. No se puede deshacer. La conversación y sus adjuntos se conservan.",
  closeNotNeeded:
    "Para conservar los archivos, basta con dejar la conversación. Entra en reposo por sí sola.",
};

export const files: Words["files"] = {
  button: "Archivos",
  open: "Abrir Archivos",
  title: "Archivos de trabajo",
  keptUntil: (date) => `Sus archivos se conservan hasta el ${date}.`,
  howKept:
    "Los archivos se guardan tras cada respuesta y cada subida, y usar la conversación amplía el plazo. Cerrar el entorno los elimina.",
  empty: "El espacio de trabajo no tiene archivos.",
  newestOf: (shown, all) => `Estos son los ${shown} más recientes de ${all} archivos.`,
  notSaved: "Sin guardar",
  delete: "Eliminar",
  deleteNamed: (path) => `Eliminar ${path}`,
  deleteTitle: "¿Eliminar este archivo?",
  deleteWarning: (path) => `Se eliminarán «${path}» y su copia guardada. No se puede deshacer.`,
};

export const unsaved: Words["unsaved"] = {
  title: (count) =>
    count === 1 ? "Hay 1 archivo sin guardar." : `Hay ${count} archivos sin guardar.`,
  lostTitle: (count) =>
    count === 1 ? "No se guardó 1 archivo." : `No se guardaron ${count} archivos.`,
  changesTitle: "Los últimos cambios en sus archivos no están guardados.",
  lostChangesTitle: "Los últimos cambios en sus archivos, si los hubo, no se guardaron.",
  others: (count) => `y ${count} más`,
  deadline: (moment, minutes) =>
    `Lo que no esté guardado se perderá en ${minutes < 2 ? "un momento" : `${minutes} minutos`} (${moment}).`,
  download: "Descargue lo que necesite.",
  inHome: "Los que están en ~/ no aparecen en Archivos: pida al agente que los mueva o elimine.",
  lost: "Lo que no estaba guardado se perdió al terminar el entorno. Lo guardado antes no se ve afectado.",
  causes: {
    conversation_full: {
      cause: "Esta conversación tiene más de lo que puede conservar.",
      remedy: "Elimine archivos para liberar espacio.",
    },
    user_full: {
      cause: "Entre todas sus conversaciones tiene más de lo que puede conservar.",
      remedy:
        "Para liberar espacio, elimine archivos o cierre los entornos de otras conversaciones.",
    },
    too_many_files: {
      cause: "Esta conversación tiene demasiados archivos.",
      remedy: "Elimine algunos o pida al agente que los comprima en un zip.",
    },
    path_too_long: {
      cause: "La ruta de un archivo es demasiado larga.",
      remedy: "Pida al agente que lo mueva o le cambie el nombre.",
    },
    unreadable: {
      cause: "No se pudo leer un archivo.",
      remedy: "Pida al agente que le dé permiso de lectura.",
    },
    changing: {
      cause: "Un programa sigue escribiendo mientras se guardan los archivos.",
      remedy: "Pida al agente que lo detenga.",
    },
    save_failed: {
      cause: "Falló el guardado.",
      remedy: "Se vuelve a intentar automáticamente.",
    },
    cannot_save: {
      cause: "Este entorno no puede guardar archivos.",
      remedy: "Si el siguiente tampoco puede, avise a su administrador.",
    },
  },
};

export const uploads: Words["uploads"] = {
  title: "Archivos subidos",
  button: "Subir archivos",
  drop: "Suelte para subir al espacio de trabajo",
  limit: "Hasta 100 MiB cada uno.",
  sending: "Subiendo…",
  asking: "Aún no se ha subido: ya hay un archivo con este nombre.",
  replaceTitle: "¿Reemplazar este archivo?",
  replaceNote: (name) =>
    `El espacio de trabajo ya tiene «${name}». Si lo reemplaza, se perderá su contenido actual.`,
  replace: "Reemplazar",
  sent: "Ya está en el espacio de trabajo. Menciónelo en su mensaje.",
  cancel: (name) => `Cancelar la subida de ${name}`,
  retry: (name) => `Volver a subir ${name}`,
};
