//! Just enough of a SPIR-V assembler for shaders that are one function of one block.

use spirv::{
    AddressingModel, Capability, Decoration, ExecutionMode, ExecutionModel, MemoryModel, Op,
    StorageClass, Word,
};

const VERSION_1_0: Word = 0x0001_0000;

/// The ids that every module starts with.
pub const GLSL: Word = 1;
pub const FLOAT: Word = 2;
pub const VEC4: Word = 3;
pub const UINT: Word = 4;
const MAIN: Word = 5;

#[derive(Default)]
pub struct Module {
    last_id: Word,
    interface: Vec<Word>,
    annotations: Vec<Word>,
    declarations: Vec<Word>,
    body: Vec<Word>,
}

impl Module {
    pub fn new() -> Self {
        let mut module = Self { last_id: MAIN, ..Self::default() };
        put(&mut module.declarations, Op::TypeFloat, &[&[FLOAT, 32]]);
        put(&mut module.declarations, Op::TypeVector, &[&[VEC4, FLOAT, 4]]);
        put(&mut module.declarations, Op::TypeInt, &[&[UINT, 32, 0]]);
        module
    }

    pub fn declare_type(&mut self, op: Op, operands: &[Word]) -> Word {
        let id = self.new_id();
        put(&mut self.declarations, op, &[&[id], operands]);
        id
    }

    pub fn declare(&mut self, op: Op, of_type: Word, operands: &[Word]) -> Word {
        let id = self.new_id();
        put(&mut self.declarations, op, &[&[of_type, id], operands]);
        id
    }

    pub fn variable(&mut self, class: StorageClass, of_type: Word) -> Word {
        let pointer = self.declare_type(Op::TypePointer, &[class as Word, of_type]);
        let id = self.declare(Op::Variable, pointer, &[class as Word]);
        if matches!(class, StorageClass::Input | StorageClass::Output) {
            self.interface.push(id);
        }
        id
    }

    /// A struct of one member, for a buffer or push constants.
    pub fn block(&mut self, decoration: Decoration, member: Word) -> Word {
        let id = self.declare_type(Op::TypeStruct, &[member]);
        self.decorate(id, decoration, &[]);
        put(&mut self.annotations, Op::MemberDecorate, &[&[id, 0, Decoration::Offset as Word, 0]]);
        id
    }

    pub fn decorate(&mut self, id: Word, decoration: Decoration, operands: &[Word]) {
        put(&mut self.annotations, Op::Decorate, &[&[id, decoration as Word], operands]);
    }

    pub fn compute(&mut self, op: Op, of_type: Word, operands: &[Word]) -> Word {
        let id = self.new_id();
        put(&mut self.body, op, &[&[of_type, id], operands]);
        id
    }

    pub fn store(&mut self, pointer: Word, value: Word) {
        put(&mut self.body, Op::Store, &[&[pointer, value]]);
    }

    pub fn finish(
        mut self,
        model: ExecutionModel,
        mode: Option<(ExecutionMode, &[Word])>,
    ) -> Vec<u8> {
        let void = self.declare_type(Op::TypeVoid, &[]);
        let signature = self.declare_type(Op::TypeFunction, &[void]);
        let label = self.new_id();
        let mut words = vec![spirv::MAGIC_NUMBER, VERSION_1_0, 0, self.last_id + 1, 0];
        let out = &mut words;
        put(out, Op::Capability, &[&[Capability::Shader as Word]]);
        put(out, Op::ExtInstImport, &[&[GLSL], &text("GLSL.std.450")]);
        let memory = [AddressingModel::Logical as Word, MemoryModel::GLSL450 as Word];
        put(out, Op::MemoryModel, &[&memory]);
        put(out, Op::EntryPoint, &[&[model as Word, MAIN], &text("main"), &self.interface]);
        if let Some((mode, operands)) = mode {
            put(out, Op::ExecutionMode, &[&[MAIN, mode as Word], operands]);
        }
        out.extend(self.annotations);
        out.extend(self.declarations);
        put(out, Op::Function, &[&[void, MAIN, 0, signature]]);
        put(out, Op::Label, &[&[label]]);
        out.extend(self.body);
        put(out, Op::Return, &[]);
        put(out, Op::FunctionEnd, &[]);
        words.into_iter().flat_map(Word::to_le_bytes).collect()
    }

    fn new_id(&mut self) -> Word {
        self.last_id += 1;
        self.last_id
    }
}

fn put(section: &mut Vec<Word>, op: Op, operands: &[&[Word]]) {
    let operands = operands.concat();
    section.push((operands.len() as Word + 1) << 16 | op as Word);
    section.extend(operands);
}

fn text(text: &str) -> Vec<Word> {
    let padded = [text.as_bytes(), &[0; 4]].concat();
    padded.as_chunks().0.iter().map(|&word| Word::from_le_bytes(word)).collect()
}
