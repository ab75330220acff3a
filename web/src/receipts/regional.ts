/** Writes the numbers in a receipt's Spanish texts as the reader's region does. */

const IN_ENGLISH = /\d+(?:,\d{3})*(?:\.\d+)?/g;
const IN_SPANISH = /\d+(?:\s\d{3}(?!\d))*(?:,\d+)?/g;

export interface Marks {
  group: string;
  decimal: string;
}

/**
 * A translation is stored before its reader is known, with numbers such as 1 234,5. Panama would
 * read its 6,375 as thousands. Only a number that the English text has too is rewritten, so a name
 * such as "Zone 1,5" stays.
 */
export function withMarks(spanish: string, english: string, { group, decimal }: Marks): string {
  const numbers = new Set(english.match(IN_ENGLISH));
  return spanish.replace(IN_SPANISH, (written) => {
    const asEnglish = written.replace(",", ".").replace(/\s/g, ",");
    if (!numbers.has(asEnglish)) return written;
    return written.replace(/\D/g, (mark) => (mark === "," ? decimal : group));
  });
}
