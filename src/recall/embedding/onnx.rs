//! From the published files to the prepared model.

use anyhow::{Context, Result, anyhow, ensure};
use memmap2::{Mmap, MmapMut};
use rten_onnx::onnx::{GraphProto, ModelProto, TensorProto};
use zerocopy::FromBytes;

use super::WIDTH;
use super::dense::Panel;
use super::kernel::PANEL;
use super::weights::{Norm, Weights};

/// The bytes for an encoder, from `model_quantized.onnx` and `vocab.txt`.
pub fn prepare(onnx: &[u8], vocabulary: &str) -> Result<Mmap> {
    let graph = Graph(ModelProto::parse_buf(onnx)?.graph.context("the model has no graph")?);
    let mut prepared = MmapMut::map_anon(size_of::<Weights>())?;
    let weights = Weights::mut_from_bytes(&mut prepared).map_err(|error| anyhow!("{error}"))?;
    weights.vocabulary.fill(vocabulary)?;

    (weights.word_zero, weights.word_scale) = graph.quantisation("word")?;
    let words = graph.bytes("embeddings.word_embeddings.weight_quantized")?;
    ensure!(words.len() == size_of_val(&weights.words), "the model has another vocabulary");
    weights.words.as_flattened_mut().copy_from_slice(&words);
    graph.read_embeddings("position", weights.positions.as_flattened_mut())?;
    graph.read_embeddings("token_type", &mut weights.sentence)?;
    weights.first_norm = graph.norm("embeddings")?;

    for (number, layer) in weights.layers.iter_mut().enumerate() {
        let name = |part: &str| format!("encoder.layer.{number}.{part}");
        for (panels, part) in layer.query_key_value.iter_mut().zip(["query", "key", "value"]) {
            graph.read_dense(&name(&format!("attention.self.{part}")), panels)?;
        }
        graph.read_dense(&name("attention.output.dense"), &mut layer.attention_output)?;
        layer.attention_norm = graph.norm(&name("attention.output"))?;
        graph.read_dense(&name("intermediate.dense"), &mut layer.expand)?;
        graph.read_dense(&name("output.dense"), &mut layer.contract)?;
        layer.output_norm = graph.norm(&name("output"))?;
    }
    weights.seal();
    Ok(prepared.make_read_only()?)
}

struct Graph(GraphProto);

impl Graph {
    fn tensor(&self, name: &str) -> Result<&TensorProto> {
        let tensor = self.0.initializer.iter().find(|tensor| tensor.name.as_deref() == Some(name));
        tensor.with_context(|| format!("the model has no {name}"))
    }

    fn bytes(&self, name: &str) -> Result<Vec<u8>> {
        let bytes = self.tensor(name)?.raw_data.as_ref().with_context(|| format!("{name} is empty"))?;
        Ok(bytes.borrow().clone())
    }

    fn floats(&self, name: &str) -> Result<Vec<f32>> {
        Ok(self.bytes(name)?.as_chunks().0.iter().copied().map(f32::from_le_bytes).collect())
    }

    /// The zero point and scale of a table of embeddings.
    fn quantisation(&self, table: &str) -> Result<(f32, f32)> {
        let part = |part| self.tensor(&format!("embeddings.{table}_embeddings.weight_{part}"));
        let both = part("zero_point")?.int32_data.first().zip(part("scale")?.float_data.first());
        both.map(|(&zero, &scale)| (zero as f32, scale)).with_context(|| format!("{table} has no scale"))
    }

    /// Reads as many of a table's first numbers as fit.
    fn read_embeddings(&self, table: &str, numbers: &mut [f32]) -> Result<()> {
        let (zero, scale) = self.quantisation(table)?;
        let bytes = self.bytes(&format!("embeddings.{table}_embeddings.weight_quantized"))?;
        numbers.iter_mut().zip(bytes).for_each(|(number, byte)| *number = (f32::from(byte) - zero) * scale);
        Ok(())
    }

    fn norm(&self, module: &str) -> Result<Norm> {
        let part = |part| -> Result<[f32; WIDTH]> {
            Ok(self.floats(&format!("{module}.LayerNorm.{part}"))?.as_slice().try_into()?)
        };
        Ok(Norm { scale: part("weight")?, bias: part("bias")? })
    }

    fn read_dense<const QUADS: usize>(&self, module: &str, panels: &mut [Panel<QUADS>]) -> Result<()> {
        // The export kept the names of the biases, but a matrix is known only to the node that uses it.
        let node_name = format!("/{}/MatMul_quant", module.replace('.', "/").replace("layer/", "layer."));
        let node = self.0.node.iter().find(|node| node.name.as_ref() == Some(&node_name));
        let name = node.and_then(|node| node.input.get(1)).with_context(|| format!("no {node_name}"))?;
        let matrix = self.bytes(name)?;

        let scales = &self.tensor(&name.replace("quantized", "scale"))?.float_data;
        let biases = self.floats(&format!("{module}.bias"))?;

        let outputs = panels.len() * PANEL;
        ensure!(
            (matrix.len(), scales.len(), biases.len()) == (4 * QUADS * outputs, outputs, outputs),
            "{module} has another shape"
        );
        for (number, panel) in panels.iter_mut().enumerate() {
            let weight =
                |input: usize, output: usize| matrix[input * outputs + number * PANEL + output].cast_signed();
            *panel = Panel::new(weight, scales.as_chunks().0[number], biases.as_chunks().0[number]);
        }
        Ok(())
    }
}
