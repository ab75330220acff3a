import { Paperclip } from "lucide-react";
import { type ComponentType, useCallback } from "react";
import { useConversationId, useServices } from "../app/context";
import { dataAddress } from "../browser/files";
import type { Attachment } from "../conversation/runs";
import { useFormats } from "../language";
import { DownloadButton } from "../ui/DownloadButton";
import { Loading } from "../ui/Loading";
import { Retry } from "../ui/Retry";
import { useLoaded } from "../ui/tasks";
import { CsvPreview, ImagePreview, type PreviewProps, TextPreview } from "./Previews";

const IMAGES = ["image/png", "image/jpeg", "image/gif", "image/webp", "image/svg+xml"];
const PREVIEWS = new Map<string, ComponentType<PreviewProps>>([
  ...IMAGES.map((type) => [type, ImagePreview] as const),
  ["text/csv", CsvPreview],
  ["text/plain", TextPreview],
]);

export function AttachmentView({ attachment }: { attachment: Attachment }) {
  const formats = useFormats();
  const { broker } = useServices();
  const conversation = useConversationId() ?? "";
  const { id, name, size } = attachment;
  const fetch = useCallback(() => broker.attachment(conversation, id), [broker, conversation, id]);
  const Preview = PREVIEWS.get(attachment.mediaType);
  return (
    <figure className="card attachment" aria-label={name}>
      <figcaption>
        <Paperclip size={16} />
        <strong className="clipped">{name}</strong>
        <span className="size">{formats.size(size)}</span>
        <DownloadButton name={name} fetch={fetch} />
      </figcaption>
      {Preview && <Content attachment={attachment} fetch={fetch} Preview={Preview} />}
    </figure>
  );
}

interface ContentProps {
  attachment: Attachment;
  fetch: () => Promise<Blob>;
  Preview: ComponentType<PreviewProps>;
}

function Content({ attachment: { name, mediaType }, fetch, Preview }: ContentProps) {
  const load = useCallback(async () => {
    const bytes = await fetch();
    return IMAGES.includes(mediaType) ? dataAddress(bytes, mediaType) : bytes.text();
  }, [fetch, mediaType]);
  const { value, problem, reload } = useLoaded(load);
  if (problem) {
    return (
      <footer>
        <Retry problem={problem} quiet retry={reload} />
      </footer>
    );
  }
  return value === undefined ? <Loading /> : <Preview name={name} content={value} />;
}
