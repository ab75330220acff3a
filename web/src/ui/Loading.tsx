import { LoaderCircle } from "lucide-react";
import { useWords } from "../language";
import { useOverdue } from "./tasks";

export function Spinner() {
  return <LoaderCircle size={16} className="spinning" />;
}

export function Loading() {
  const words = useWords();
  const overdue = useOverdue(true);
  return (
    <div className="centred muted" role="status">
      <Spinner />
      {words.loading} {overdue && words.overdue}
    </div>
  );
}
