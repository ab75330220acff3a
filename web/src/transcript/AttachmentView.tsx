import { Paperclip } from "lucide-react";
import { useCallback } from "react";
import { useConversationId, useServices } from "../app/context";
import { dataAddress } from "../browser/files";
import type { Attachment } from "../conversation/runs";
import { useFormats } from "../language";
import { DownloadButton } from "../ui/DownloadButton";
import { Loading } from "../ui/Loading";
import { Retry } from "../ui/Retry";
import { useLoaded } from "../ui/tasks";
import { ImageView, TableView, TextView } from "./Previews";
import { useTranscriptWords } from "./words";

const IMAGES = ["image/png", "image/jpeg", "image/gif", "image/webp", "image/svg+xml"];
const TEXTS = ["text/csv", "text/plain"];

export function AttachmentView({ attachment }: { attachment: Attachment }) {
  const formats = useFormats();
  const { broker } = useServices();
  const conversation = useConversationId() ?? "";
  const { id, name, size } = attachment;
  const fetch = useCallback(() => broker.attachment(conversation, id), [broker, conversation, id]);
  const isShown = [...IMAGES, ...TEXTS].includes(attachment.mediaType);
  return (
    <figure className="card attachment" aria-label={name}>
      <figcaption>
        <Paperclip size={16} />
        <strong className="clipped">{name}</strong>
        <span className="size">{formats.size(size)}</span>
        <DownloadButton name={name} fetch={fetch} />
      </figcaption>
      {isShown && <Content attachment={attachment} />}
    </figure>
  );
}

/** An image, or else the broker's reading of the file, which the report shows too. */
function Content({ attachment: { id, name, mediaType } }: { attachment: Attachment }) {
  const words = useTranscriptWords();
  const { broker } = useServices();
  const conversation = useConversationId() ?? "";
  const load = useCallback(async () => {
    if (!IMAGES.includes(mediaType)) return broker.preview(conversation, id);
    return dataAddress(await broker.attachment(conversation, id), mediaType);
  }, [broker, conversation, id, mediaType]);
  const { value, problem, reload } = useLoaded(load);
  if (problem) {
    return (
      <footer>
        <Retry problem={problem} quiet retry={reload} />
      </footer>
    );
  }
  if (value === undefined) return <Loading />;
  if (typeof value === "string") return <ImageView name={name} address={value} />;
  const note = value.assumed_encoding ? words.assumedEncoding(value.assumed_encoding) : "";
  if (value.table) return <TableView table={value.table} note={note} />;
  if (value.text) return <TextView name={name} preview={value.text} note={note} />;
  return <footer className="muted">{words.notText}</footer>;
}
