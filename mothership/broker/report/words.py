"""The report's fixed text, in each language."""

WORDS = {
    "en": {
        "untitled": "Conversation",
        "agent": "Agent",
        "models": "Model",
        "started": "Started",
        "exported": "Exported",
        "conversation": "Conversation",
        "caution": "An AI agent wrote the answers. Each command stands with its result as it was"
        " then, sources included, so that they can be checked.",
        "exit_code": "Exit code",
        "no_result": "No result was recorded.",
        "download": "Download",
        "more": "Only the start is shown. The download has all of it.",
        "cancelled": "This answer was stopped before its end.",
        "unfinished": "This answer was still being written.",
        "failed": "This answer failed:",
    },
    "es": {
        "untitled": "Conversación",
        "agent": "Agente",
        "models": "Modelo",
        "started": "Inicio",
        "exported": "Exportado",
        "conversation": "Conversación",
        "caution": "Un agente de IA escribió las respuestas. Cada comando figura con su resultado"
        " de entonces, fuentes incluidas, para poder comprobarlas.",
        "exit_code": "Código de salida",
        "no_result": "No se registró ningún resultado.",
        "download": "Descargar",
        "more": "Solo se muestra el principio. La descarga lo contiene todo.",
        "cancelled": "Esta respuesta se detuvo antes de terminar.",
        "unfinished": "Esta respuesta aún se estaba escribiendo.",
        "failed": "Esta respuesta falló:",
    },
}
