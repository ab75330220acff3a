import type { Words } from "./en";

export const receipts: Words["receipts"] = {
  title: "Comprobantes",
  named: (id, title) => `Comprobante ${id}: ${title}`,
  earlier: (id) => `${id}, anterior`,
  from: (upstream) => `Comprobante de ${upstream}`,
  count: (count) => `${count} comprobantes`,
  showAll: (count) => `Mostrar los ${count} comprobantes`,
  moreRows: (shown) => `El resultado tiene más filas; aquí hay ${shown}.`,
  period: "Periodo",
  since: (moment) => `Desde ${moment}`,
  until: (moment) => `Hasta ${moment}`,
  boundary: "Límite",
  filters: "Filtros",
  cutoff: "Datos hasta",
  sources: "Fuentes",
  warning: "Advertencia",
  warnings: "Advertencias",
  back: "Volver a la cifra",
  gatheredWarnings: "Advertencias de estos comprobantes",
  warningsBelow: (count) =>
    count === 1 ? "Abajo hay 1 advertencia común." : `Abajo hay ${count} advertencias comunes.`,
  open: (host) => `Abrir en ${host}`,
};

export const figures: Words["figures"] = {
  verifiedAs: (figure, label) => `${figure}, cifra verificada como ${label}`,
  showReceipt: "Ver el comprobante",
  found: "sin verificar",
  foundMeans: "Sin verificar: aparece en esta conversación, pero allí puede significar otra cosa.",
  foundNote:
    "Las cifras punteadas no están verificadas. Aparecen en esta conversación, pero no citan ningún comprobante.",
  unsupported: "sin respaldo",
  doNotRely: (count) => (count === 1 ? "No confíe en esta cifra" : "No confíe en estas cifras"),
  reasons: {
    not_found: "No está en ningún comprobante, resultado ni mensaje suyo.",
    only_in_warning: "Solo aparece dentro de una advertencia o una nota.",
    unknown_date: "Esta fecha u hora no está en ningún comprobante, resultado ni mensaje suyo.",
    different: (value, label) => `El comprobante indica ${value} para «${label}».`,
    wrong_unit: (value, label) =>
      `El comprobante usa otra unidad. Indica ${value} para «${label}».`,
    no_such_receipt: "Cita un comprobante que esta conversación no tiene.",
    no_such_figure: "Cita una cifra que su comprobante no tiene.",
    unreadable: "No se puede leer como un solo número.",
  },
  incomplete:
    "La comprobación de este mensaje está incompleta, porque el mensaje o la conversación son demasiado largos. Considere sin comprobar toda cifra sin marca.",
  unchecked: "Las cifras de este mensaje no se comprobaron.",
  withdrawn: "Se retiró un mensaje.",
  withdrawnFor: {
    unsupported: "Se retiró una respuesta porque tenía cifras sin respaldo.",
    cut: "Se retiró una respuesta porque se interrumpió.",
  },
};
