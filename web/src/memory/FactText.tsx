/** Shows a fact in full, as plain text: it is untrusted, and the user must see what they accept. */
export function FactText({ id, text }: { id: string; text: string }) {
  return (
    <blockquote id={id} className="fact-text" dir="auto">
      {text}
    </blockquote>
  );
}
