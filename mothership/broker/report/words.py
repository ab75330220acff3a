"""The report's fixed text, in each language."""

from mothership import cards

WORDS = {
    "en": {
        **cards.WORDS["en"],
        "untitled": "Conversation",
        "agent": "Agent",
        "models": "Model",
        "started": "Started",
        "exported": "Exported",
        "conversation": "Conversation",
        "caution": "An AI agent wrote the answers. Each command stands with its result as it was"
        " then, sources included, so that they can be checked.",
        "key_verified": "label",
        "means_verified": "The figure is the one that the data service gave under that label. The"
        " mark leads to the service's receipt.",
        "means_unsupported": "Nothing in the conversation supports the figure.",
        "means_unmarked": "A figure that is dotted or has no mark is not verified. At best, the"
        " same number occurs somewhere in the conversation.",
        "exit_code": "Exit code",
        "no_result": "No result was recorded.",
        "attachment": "A file from the agent. Nothing in it has been checked.",
        "download": "Download",
        "more": "Only the start is shown. The download has all of it.",
        "cancelled": "This answer was stopped before its end.",
        "unfinished": "This answer was still being written.",
        "failed": "This answer failed:",
    },
    "es": {
        **cards.WORDS["es"],
        "untitled": "Conversación",
        "agent": "Agente",
        "models": "Modelo",
        "started": "Inicio",
        "exported": "Exportado",
        "conversation": "Conversación",
        "caution": "Un agente de IA escribió las respuestas. Cada comando figura con su resultado"
        " de entonces, fuentes incluidas, para poder comprobarlas.",
        "key_verified": "etiqueta",
        "means_verified": "La cifra es la que dio el servicio de datos con esa etiqueta. La marca"
        " lleva al comprobante del servicio.",
        "means_unsupported": "Nada en la conversación respalda la cifra.",
        "means_unmarked": "Una cifra punteada o sin marca no está verificada. Como mucho, el"
        " mismo número aparece en alguna parte de la conversación.",
        "exit_code": "Código de salida",
        "no_result": "No se registró ningún resultado.",
        "attachment": "Un archivo del agente. Su contenido no se ha comprobado.",
        "download": "Descargar",
        "more": "Solo se muestra el principio. La descarga lo contiene todo.",
        "cancelled": "Esta respuesta se detuvo antes de terminar.",
        "unfinished": "Esta respuesta aún se estaba escribiendo.",
        "failed": "Esta respuesta falló:",
    },
}
