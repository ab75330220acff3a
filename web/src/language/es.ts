import type { Words } from "./en";
import { feedback } from "./feedback.es";
import { memory } from "./memory.es";
import { problems } from "./problems.es";
import { figures, receipts } from "./receipts.es";
import { trace } from "./trace.es";

/** The broker gives its reasons in English. Any but these are shown as they come. */
const REASONS = new Map([
  ["The sandbox was closed.", "El entorno se cerró."],
  ["The sandbox expired.", "El entorno caducó."],
  ["The sandbox expired or was deleted.", "El entorno caducó o fue eliminado."],
  ["Nobody was using the sandbox.", "Nadie estaba usando el entorno."],
]);

export const es: Words = {
  loading: "Cargando…",
  retry: "Reintentar",
  cancel: "Cancelar",
  close: "Cerrar",
  dismiss: "Descartar",
  details: "Detalles técnicos",
  copied: "Copiado",
  notCopied: "El navegador no permitió copiar",
  skip: "Ir al cuadro de mensaje",
  download: (name) => `Descargar ${name}`,
  problems,
  memory,
  trace,
  receipts,
  figures,
  feedback,
  entrance: {
    signedOut: "Inicie sesión para continuar",
    expired: "Su sesión ha caducado",
    failed: "No se pudo iniciar sesión",
    notSetUp: "El inicio de sesión no está configurado",
    unavailable: "No se pudo abrir Mothership",
    signIn: "Iniciar sesión",
    useProvider: "Use la cuenta de su organización. Después volverá a esta página.",
    useLink:
      "Abra el enlace que mostró `make run` o `mothership dev`. Ejecútelo de nuevo para obtener otro.",
    setUp:
      "Pida a su administrador que registre esta página en el proveedor de identidad y que defina `MOTHERSHIP_OIDC_CLIENT_ID`.",
    draftKept:
      "Sus conversaciones están a salvo y esta pestaña conserva lo que estaba escribiendo.",
  },
  preferences: {
    language: "Idioma",
    theme: "Tema",
    system: "Tema auto.",
    light: "Claro",
    dark: "Oscuro",
  },
  sidebar: {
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
    signOut: "Cerrar sesión",
  },
  chat: {
    title: "Chat",
    report: "Descargar informe",
    cannotOpen: "No se puede abrir esta conversación",
    startNew: "Empezar una nueva",
    connectionLost: "Se perdió la conexión. Reconectando… Lo que escriba se conserva.",
    noAgent: "No tiene ningún agente disponible aquí. Pida acceso a su administrador.",
  },
  welcome: {
    title: (agent) => `Pregunte a ${agent}`,
    agent: "Agente",
    examples: "Ejemplos",
    noModel: "No hay un modelo configurado, así que aún no se pueden responder preguntas.",
    setModelHere: "Defina `MOTHERSHIP_MODEL_KEY` y vuelva a iniciar Mothership.",
    setModelInChart:
      "Un administrador puede configurarlo en los valores `model` del chart de Helm.",
    commandsWork: "Los comandos funcionan sin modelo.",
    sandbox:
      "Cada conversación tiene un entorno aislado, privado y temporal. Sus archivos de trabajo se eliminan al cerrarse; las respuestas y los adjuntos se conservan.",
  },
  composer: {
    label: "Mensaje",
    placeholder: "Haga una pregunta…",
    commandPlaceholder: "Escriba ! y un comando…",
    send: "Enviar",
    stop: "Detener",
    hint: "Intro envía. Mayús+Intro añade una línea.",
    hintWithCommands: "Intro envía. Mayús+Intro añade una línea. Con `!` ejecuta un comando.",
  },
  sandbox: {
    starting: "Iniciando el entorno",
    ready: "Entorno listo",
    closed: "Entorno cerrado",
    failed: "El entorno falló",
    unknown: "Sin conexión",
    reason: (detail) => REASONS.get(detail) ?? detail,
    gone: "Sus archivos de trabajo se eliminaron. El próximo mensaje iniciará uno nuevo.",
    close: "Cerrar entorno",
    closeTitle: "¿Cerrar el entorno?",
    closeWarning:
      "Se eliminarán sus archivos de trabajo y se detendrá lo que esté en curso. La conversación y sus adjuntos se conservan.",
  },
  files: {
    button: "Archivos",
    title: "Archivos de trabajo",
    temporary:
      "Estos archivos se eliminan cuando el entorno se cierra o caduca. Descargue lo que necesite o pida que se adjunte a la conversación.",
    empty: "El espacio de trabajo no tiene archivos.",
    newestOf: (shown, all) => `Estos son los ${shown} más recientes de ${all} archivos.`,
  },
  uploads: {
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
    sent: "Disponible hasta que se cierre el entorno. Menciónelo en su mensaje.",
  },
  transcript: {
    title: "Transcripción",
    earlier: "Mostrar mensajes anteriores",
    latest: "Ir a lo más reciente",
    sending: "Enviando…",
    working: "Trabajando…",
    waitingForSandbox: "Esperando al entorno…",
    stopped: "Detenido",
    copyAnswer: "Copiar la respuesta",
    table: "Tabla",
    noImage: "Imagen no cargada",
    unreadable: "No se puede mostrar esta parte de la respuesta.",
  },
  announce: {
    working: "El agente está respondiendo.",
    finished: "La respuesta está completa.",
    unsupported: "La respuesta está completa, pero tiene cifras sin respaldo.",
    cancelled: "Se canceló la respuesta.",
  },
  calls: {
    command: "Comando",
    commandLine: "Línea de comandos",
    output: "Salida",
    running: "En curso…",
    unfinished: "No terminó",
    exit: (code) => `Código ${code}`,
    unfold: "Mostrar todo",
    fold: "Mostrar menos",
    again: "Repetir",
    copyCommand: "Copiar el comando",
    copyOutput: "Copiar la salida",
    tools: {
      read_skill: "Leer habilidad",
      read_file: "Leer archivo",
      write_file: "Escribir archivo",
      edit_file: "Editar archivo",
    },
  },
  attachments: {
    enlarge: "Ampliar",
    brokenImage: "No se puede mostrar esta imagen.",
    onlyTheStart: "Solo se muestra el principio. Descargue el archivo para verlo completo.",
  },
  panel: {
    name: (panel) => (panel === "map" ? "Mapa" : "Panel"),
    open: (panel) => (panel === "map" ? "Ver en el mapa" : "Ver en el panel"),
    divider: "Ancho del chat",
    unknown: (panel) => `No hay ningún panel llamado «${panel}»`,
    available: (panels) =>
      `Revise el enlace o el panel en el perfil del agente. Paneles disponibles: ${panels}.`,
    crashed: "Este panel dejó de funcionar",
    chatWorks: "El chat no se ve afectado.",
    reset: "Restablecer el panel",
    reload: "Recargar la página",
  },
};
