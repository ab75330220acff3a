import type { Words } from "./en";

export const problems: Words["problems"] = {
  unknown: "Algo salió mal. Inténtelo de nuevo.",
  unreachable: "No se puede contactar con el servidor. Revise su conexión e inténtelo de nuevo.",
  timed_out: "El servidor no respondió a tiempo. Inténtelo de nuevo.",
  unavailable: "El servicio no está disponible por el momento. Inténtelo de nuevo en breve.",
  unauthorized:
    "El servidor no acepta su sesión. Si el problema continúa, avise a su administrador.",
  not_found: "Se eliminó o pertenece a otra persona.",
  no_such_agent: "Usted no tiene acceso a este agente.",
  forbidden: "Ya no tiene acceso a este agente. Consulte a su administrador.",
  busy: "Hay una respuesta en curso. Espere o deténgala, y vuelva a enviar su mensaje.",
  message_too_long: "El mensaje es demasiado largo. Acórtelo o suba el texto como archivo.",
  rate_limited: "Está enviando mensajes demasiado rápido. Espere un momento e inténtelo de nuevo.",
  too_many_sandboxes:
    "Tiene demasiadas conversaciones trabajando o con archivos sin guardar. Espere a que termine alguna e inténtelo de nuevo.",
  at_capacity: "Todos los entornos están en uso. Inténtelo de nuevo en unos minutos.",
  storage_full: "Sus conversaciones ocupan todo su espacio. Elimine algunas e inténtelo de nuevo.",
  too_many_requests: "Tiene demasiadas tareas en curso. Espere un momento e inténtelo de nuevo.",
  daily_limit: "Alcanzó el límite diario de uso del modelo. Se reinicia a las 00:00 UTC.",

  memory_full: "Este agente ya no puede recordar más datos. Olvide antes alguno en Memoria.",
  memory_off: "La memoria está desactivada. Actívela antes en Memoria.",

  file_too_large: "No se subió: un archivo puede tener 100 MiB como máximo.",
  file_exists: "No se subió: se conservó el archivo existente. Renombre el suyo para tener ambos.",
  upload_cut:
    "La subida se interrumpió. Inténtelo de nuevo. Si vuelve a ocurrir, puede que un proxy limite su duración: envíe un archivo más pequeño o avise a su administrador.",
  upload_cancelled: "Se canceló.",
  upload_cancelled_late: "Se canceló, pero puede que ya hubiera llegado. Revise Archivos.",
  upload_interrupted:
    "La página se cerró durante la subida. Revise Archivos o vuelva a elegir el archivo.",
  too_large: "El servidor lo rechazó por ser demasiado grande.",
  folder: "No se puede subir una carpeta. Suelte sus archivos o un zip.",
  bad_path: "No se puede usar ese nombre de archivo. Cámbielo e inténtelo de nuevo.",
  workspace_full: "El espacio de trabajo está lleno. Elimine archivos e inténtelo de nuevo.",
  no_such_file: "Ese archivo ya no está en el espacio de trabajo.",
  no_sandbox: "El entorno se cerró y sus archivos se eliminaron.",
  conversation_full: "No se subió: esta conversación no puede conservar más. Elimine archivos.",
  user_full:
    "No se subió: sus conversaciones no pueden conservar más. Elimine archivos o cierre los entornos de otras conversaciones.",
  too_many_files: "No se subió: esta conversación tiene demasiados archivos. Elimine algunos.",
  cannot_save: "Esta versión del agente no permite eliminar archivos aquí. Pídaselo en un mensaje.",
  restore_failed:
    "No se pudieron recuperar sus archivos guardados, así que no se hizo nada. Inténtelo de nuevo.",
  sandbox_unreachable: "El entorno no responde. Inténtelo de nuevo en breve.",

  sandbox_failed: "El entorno falló. Vuelva a enviar su mensaje para obtener uno nuevo.",
  sandbox_closed: "El entorno se cerró antes de terminar la respuesta.",
  no_model:
    "No hay un modelo configurado, así que solo funcionan los comandos. Se configura con `MOTHERSHIP_MODEL_KEY`.",
  commands_off: "Los comandos que empiezan por `!` están desactivados para este agente.",
  time_limit: "El trabajo alcanzó su límite de tiempo. Pida al agente que continúe, o pida menos.",
  step_limit: "El trabajo alcanzó su límite de pasos. Pida al agente que continúe.",
  output_limit: "El trabajo produjo demasiada salida y se detuvo.",
  model_unavailable: "No se puede contactar con el modelo. Inténtelo de nuevo en breve.",
  model_overloaded: "El modelo está saturado. Inténtelo de nuevo en breve.",
  model_rate_limited: "El modelo recibe demasiadas solicitudes. Inténtelo de nuevo en breve.",
  model_stream_cut: "La respuesta se interrumpió. Vuelva a preguntar.",
  model_rejected: "El servicio del modelo rechazó la solicitud. Avise a su administrador.",
  model_failed: "La llamada al modelo falló. Inténtelo de nuevo en breve.",
  context_exceeded:
    "Es más de lo que el modelo puede leer a la vez. Pida menos o empiece de nuevo.",
  answer_cut_off: "La respuesta alcanzó su longitud máxima. Pida al agente que continúe.",
  answer_refused: "El modelo se negó a responder a este mensaje.",
  answer_invalid: "No se pudo usar la respuesta del modelo. Vuelva a preguntar.",
  answer_empty: "El modelo no dio ninguna respuesta. Vuelva a preguntar.",
  harness_crashed: "El programa que ejecuta al agente se detuvo de improviso. Vuelva a preguntar.",
  harness_failed: "El programa que ejecuta al agente dio un error. Vuelva a preguntar.",
  harness_missing: "El programa que ejecuta al agente no está instalado. Avise a su administrador.",
  harness_memory: "El entorno tiene muy poca memoria para este agente. Avise a su administrador.",
  bad_agent: "Este agente no está bien configurado. Avise a su administrador.",
};
