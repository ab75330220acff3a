import type { Words } from "./en";

export const feedback: Words["feedback"] = {
  title: "Valoración",
  good: "Buena respuesta",
  bad: "Mala respuesta",
  comment: "Comentario (opcional)",
  prompts: { good: "¿Qué le resultó útil?", bad: "¿Qué estaba mal y qué debería haber dicho?" },
  share: "Compartir esta conversación con los operadores",
  shareMeans:
    "Verán su identificador de usuario, su valoración y su comentario, y esta conversación hasta el final de esta respuesta: mensajes, comandos y su salida, comprobantes y el estado del panel. No verán los mensajes posteriores ni recibirán sus archivos.",
  privateMeans: "Si no la comparte, solo usted ve esta valoración.",
  save: "Guardar la valoración",
  remove: "Eliminar la valoración",
  edit: "Editar",
  private: "Valoración guardada. Solo usted puede verla.",
  shared: "Compartida con los operadores, hasta esta respuesta.",
  sharedLater: "Esta respuesta sigue compartida como parte de otra posterior.",
  read: (moment) => `Última lectura de un operador: ${moment}.`,
  takeBack: "Dejar de compartir",
  takeBackMeans:
    "Puede dejar de compartirla cuando quiera, pero eso no recupera una copia ya hecha.",
  notLoaded: "No se pudieron cargar sus valoraciones anteriores.",
};
