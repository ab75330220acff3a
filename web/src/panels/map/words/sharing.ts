/** What the sender of a link to the map is told. */

const en = {
  copied: "Link copied.",
  byHand: "Copy this link:",
  readers: {
    everyone: "It shows others only what they may see.",
    organisation:
      "It will open only for your organisation, because it uses one of its areas or lists.",
    you: "It will open only for you, because it uses a private area or list.",
  },
  noLink: "This area is too detailed for a link. Ask Shippy to save it as an area.",
};

const es: typeof en = {
  copied: "Enlace copiado.",
  byHand: "Copie este enlace:",
  readers: {
    everyone: "Los demás solo verán lo que tengan permitido.",
    organisation: "Solo se abrirá para su organización, porque usa una de sus áreas o listas.",
    you: "Solo se abrirá para usted, porque usa un área o una lista privada.",
  },
  noLink:
    "Esta área tiene demasiado detalle para un enlace. Pida a Shippy que la guarde como área.",
};

export const SHARING_WORDS = { en, es };
