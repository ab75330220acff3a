import { useOwnWords } from "../language";
import { en } from "../language/transcript.en";
import { es } from "../language/transcript.es";

export function useTranscriptWords() {
  return useOwnWords({ en, es });
}
