apiVersion: mothership.dev/v1alpha1
kind: AgentProfile
metadata:
  name: ranger
spec:
  description: Helps wildlife rangers to read the tracks of collared animals.
  descriptionEs: Ayuda a los guardaparques a leer los recorridos de animales con collar.
  examples:
    - en: In the made-up sample, has any collar stopped moving?
      es: En la muestra inventada, ¿algún collar ha dejado de moverse?
      command: collars --sample
    - en: How far did each animal in the made-up sample go each day?
      es: ¿Cuánto recorrió cada día cada animal de la muestra inventada?
      command: collars --sample --days
    - en: Plot the tracks in the made-up sample
      es: Dibuja los recorridos de la muestra inventada
      command: collars --sample --plot tracks.png && agent attach tracks.png
  image: mothership-ranger:0.1.0
  model: claude-opus-4-6
  # It needs nothing more, and so its sandbox reaches only the model.
  packageIndex: false
