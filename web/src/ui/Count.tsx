const MOST = 99;

/** A small mark with a number of unread things. The control that holds it has the words. */
export function Count({ value }: { value: number }) {
  if (!value) return null;
  return (
    <span className="count" aria-hidden="true">
      {value > MOST ? `${MOST}+` : value}
    </span>
  );
}
