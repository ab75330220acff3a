import "./feedback.css";
import { Lock, ThumbsDown, ThumbsUp, Users } from "lucide-react";
import { type FormEvent, useId } from "react";
import type { Feedback } from "../api/generated";
import { MAX_COMMENT_CHARS } from "../api/limits";
import type { Draft } from "../conversation/ratings";
import { useFormats, useWords } from "../language";
import { IconButton } from "../ui/IconButton";
import { ProblemNotice } from "../ui/ProblemNotice";
import type { RunFeedback } from "./useFeedback";

const ICONS = { good: ThumbsUp, bad: ThumbsDown };

export function RatingButtons({ feedback }: { feedback: RunFeedback }) {
  const words = useWords().feedback;
  const { draft, saved, busy, rate, pressedButton } = feedback;
  const pressed = (draft ?? saved)?.rating;
  return (["good", "bad"] as const).map((rating) => (
    <IconButton
      key={rating}
      icon={ICONS[rating]}
      label={words[rating]}
      ref={rating === pressed ? pressedButton : null}
      aria-pressed={rating === pressed}
      aria-disabled={busy}
      onClick={() => busy || rate(rating)}
    />
  ));
}

/** The form while it is open, and otherwise what was saved. */
export function FeedbackView({ feedback }: { feedback: RunFeedback }) {
  const { draft, saved } = feedback;
  if (draft) return <Form feedback={feedback} draft={draft} />;
  return saved ? <Saved feedback={feedback} saved={saved} /> : null;
}

function Form({ feedback, draft }: { feedback: RunFeedback; draft: Draft }) {
  const { feedback: words, close: closeLabel } = useWords();
  const { saved, busy, problem, setDraft, save, remove, close } = feedback;
  const noteId = useId();
  const submit = (event: FormEvent) => {
    event.preventDefault();
    if (!busy) void save(draft);
  };
  return (
    <form className="feedback" aria-label={words.title} onSubmit={submit}>
      <label className="feedback-comment">
        {words.comment}
        <textarea
          className="field"
          rows={3}
          maxLength={MAX_COMMENT_CHARS}
          placeholder={words.prompts[draft.rating]}
          value={draft.comment}
          onChange={({ target }) => setDraft({ ...draft, comment: target.value })}
        />
      </label>
      <div className="feedback-share">
        <label>
          <input
            type="checkbox"
            checked={draft.share}
            aria-describedby={noteId}
            onChange={({ target }) => setDraft({ ...draft, share: target.checked })}
          />
          {words.share}
        </label>
        <p id={noteId} className="muted">
          {words.shareMeans} {draft.share ? words.takeBackMeans : words.privateMeans}
        </p>
      </div>
      {problem && <ProblemNotice problem={problem} />}
      <div className="actions">
        {saved && (
          <button
            type="button"
            className="text-button"
            aria-disabled={busy}
            onClick={() => busy || remove()}
          >
            {words.remove}
          </button>
        )}
        <button type="button" className="button" onClick={close}>
          {closeLabel}
        </button>
        <button type="submit" className="button primary" aria-disabled={busy}>
          {words.save}
        </button>
      </div>
    </form>
  );
}

function Saved({ feedback, saved }: { feedback: RunFeedback; saved: Feedback }) {
  const words = useWords().feedback;
  const { moment } = useFormats();
  const { sharedLater, busy, problem, setDraft, save } = feedback;
  const { rating, comment, share, read_at } = saved;
  const Icon = share || sharedLater ? Users : Lock;
  return (
    <section className="feedback" aria-label={words.title}>
      {comment && <p className="feedback-saved-comment">{comment}</p>}
      <div className="feedback-state">
        <p className="muted">
          <Icon size={13} /> {share ? words.shared : words.private}{" "}
          {sharedLater && !share && words.sharedLater} {read_at && words.read(moment(read_at))}
        </p>
        {share && (
          <button
            type="button"
            className="text-button"
            aria-disabled={busy}
            onClick={() => save({ rating, comment, share: false })}
          >
            {words.takeBack}
          </button>
        )}
        <button
          type="button"
          className="text-button"
          aria-disabled={busy}
          onClick={() => busy || setDraft({ rating, comment, share })}
        >
          {words.edit}
        </button>
      </div>
      {problem && <ProblemNotice problem={problem} />}
    </section>
  );
}
